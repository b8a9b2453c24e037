"""Runs the examples in the documentation."""

import doctest
import functools
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import mirlog
from mirlog.engine import Program
from mirlog.language import edit_request
from mirlog.language.library import shipped
from mirlog.rules import LIBRARY, PRIVATE

import llvm
import sessions
from helpers import cli, function, rewrite

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def fenced(page, language):
    return re.findall(rf"```{language}\n(.*?)```\n", (ROOT / page).read_text(), re.DOTALL)


def skip_without_llvm(page):
    if page in ("evidence.md", "compare.md"):
        llvm.tool("llc-22", "--version")


@pytest.mark.parametrize("example", fenced("docs/language.md", "prolog"), ids=lambda text: text.split("\n")[-2])
def test_language_example(example):
    expected = {name: set(rows.split("; ")) for name, rows in re.findall(r"^// ([\w.]+): (.*)", example, re.MULTILINE)}
    program = mirlog.Datalog(f"{example}.output {', '.join(expected)}")
    assert not program.warnings
    assert {name: {", ".join(map(str, row)) for row in rows} for name, rows in program.run().items()} == expected


@pytest.mark.parametrize("page", sessions.PAGES)
def test_a_page_can_be_followed(page, tmp_path):
    """The lines of the shipped rules may shift."""
    skip_without_llvm(page)
    anywhere = functools.partial(re.sub, r"(/\w+\.dl):\d+", r"\1")
    steps = list(sessions.follow(page, tmp_path))
    assert len(steps) > 2
    for command, shown, done in steps:
        assert anywhere(done.stdout) == anywhere(shown), command


BLOCKS = [block for page in PAGES if page.name not in sessions.PAGES for block in fenced(page, "console")]


@pytest.mark.parametrize(("command", "expected"), [each for block in BLOCKS for each in sessions.commands(block)])
def test_command_example(command, expected):
    if "--instead-of" in command:
        llvm.tool("llc-22", "--version")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command, shell=True, cwd=ROOT, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == (expected, "")


@pytest.mark.parametrize("page", [page.name for page in PAGES if fenced(page, "pycon")])
def test_python_examples(page, monkeypatch):
    skip_without_llvm(page)
    monkeypatch.chdir(ROOT)
    failed, attempted = doctest.testfile(f"docs/{page}", module_relative=False)
    assert attempted
    assert not failed


def test_pass_examples(tmp_path):
    body = "bb.0:\n  S_NOP 2\n  $sgpr0 = S_AND_B32 $sgpr1, killed $sgpr1, implicit-def dead $scc"
    results = []
    for number, example in enumerate(fenced("docs/passes.md", "prolog")):
        (tmp_path / f"{number}.dl").write_text(example)
        results.append(rewrite(function(body), tmp_path / f"{number}.dl"))
    moved = function("bb.0:\n  S_NOP 2\n  $sgpr0 = S_MOV_B32 killed $sgpr1")
    assert results == [moved, function(body.replace("  S_NOP 2\n", ""))]


def test_the_readme_shows_its_example_file():
    assert fenced("README.md", "prolog") == [(ROOT / "examples" / "drop_tiny_skips.dl").read_text()]


def test_the_relation_reference_is_current():
    done = subprocess.run(
        [sys.executable, ROOT / "tools" / "make_reference.py"], capture_output=True, text=True, check=True
    )
    assert done.stdout == (ROOT / "docs" / "relations.md").read_text()


def test_every_command_pass_check_and_action_is_documented():
    text = "".join(page.read_text() for page in PAGES)
    commands = re.findall(r"^  ([\w-]+)  ", cli("--help").stdout.partition("Commands:")[2], re.MULTILINE)
    actions = re.findall(r"^\.decl (\w+)", (LIBRARY / "ir" / "actions.dl").read_text(), re.MULTILINE)
    wanted = [f"## {name}" for name in commands] + [
        f"`{name}" for name in [*actions, *shipped("passes"), *shipped("checks")]
    ]
    assert [name for name in wanted if name not in text] == []


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https)([^)#]+)", re.sub(r"(?s)```.*?```", "", page.read_text())):
            assert (page.parent / target).exists(), (page, target)


def test_the_library_compiles_without_warnings_and_declares_each_name_once():
    assert Program(edit_request()).warnings == ()
    paths = [path for path in sorted(LIBRARY.rglob("*.dl")) if path.parent.name != "edit"]
    # The model of LLVM IR needs functors, which a validator has.
    assert mirlog.Checker(*(path for path in paths if "validate" not in path.relative_to(LIBRARY).parts)).warnings == []
    assert mirlog.Validator(LIBRARY / "validate" / "machine.dl").warnings == []
    public = [path for path in paths if not any(path.is_relative_to(LIBRARY / folder) for folder in PRIVATE)]
    names = Counter(
        name for path in public for name in re.findall(r"^\.(?:decl|type|comp) (\w+)", path.read_text(), re.MULTILINE)
    )
    assert max(names.values()) == 1
