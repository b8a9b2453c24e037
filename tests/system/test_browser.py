"""The page that `compare` writes, in Chromium."""

import os
import shutil

import pytest

from helpers import cli, function
from kernels import fill, kernel

pytestmark = pytest.mark.system

HOSTILE = "</pre><img src=x onerror=document.title=1><script>document.title=1</script>$a"


@pytest.fixture(scope="module")
def browser():
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    for flag in [*flags.split(), "disable-sync", *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


@pytest.fixture
def page(browser, tmp_path):
    files = {f"{n}.mir": kernel(n, length=length) for n, length in enumerate([2, 500, 0, 10])}
    fill(
        tmp_path / "in",
        files | {"odd.mir": function(f"bb.0:\n  S_NOP 0 ; {HOSTILE}", f"'{HOSTILE}'"), "z.mir": HOSTILE},
    )
    fill(tmp_path, {"p.dl": "erase(I) :- I ~ `S_NOP`."})
    cli("compare", "-b", "p.dl", "in", "--html", "report.html", cwd=tmp_path)
    browser.get((tmp_path / "report.html").as_uri())
    yield browser
    assert browser.get_log("browser") == []


def shown(page, selector):
    return [each.text for each in page.find_elements("css selector", selector) if each.is_displayed()]


def test_it_has_the_numbers_and_loads_nothing_and_names_are_text(page):
    assert "functions 5 4 80.00%" in shown(page, "tr")
    assert "instructions 517 4 -513 -99.23% 0 4" in shown(page, "tr")
    assert page.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert page.title == "the input against p.dl"
    assert f"@{HOSTILE}" in shown(page, "td")
    assert HOSTILE in shown(page, "pre")[0]
    assert page.execute_script("return document.documentElement.scrollWidth <= window.innerWidth")


def test_diffs_open_and_close(page):
    (first,) = shown(page, ".diff")
    assert first.endswith("@@ and 105 more lines @@")
    page.find_elements("css selector", ".change")[1].click()
    assert shown(page, ".diff")[1].count("-    S_NOP 0") == 10
    page.find_element("id", "toggle").click()
    assert (shown(page, ".diff"), shown(page, "#toggle")) == ([], ["Expand all"])
    page.find_element("id", "toggle").click()
    assert len(shown(page, ".diff")) == 4


def test_changes_can_be_sorted_and_filtered(page):
    assert shown(page, ".change td:nth-child(3)") == ["500", "10", "2", "2"]
    page.find_elements("css selector", "#changes th")[3].click()
    assert shown(page, ".change td:nth-child(4)") == ["-1", "-2", "-10", "-500"]
    page.find_element("id", "filter").send_keys("K3")
    assert (shown(page, ".change td:nth-child(2)"), shown(page, "#count")) == (["@k3"], ["1 of 4 shown"])
