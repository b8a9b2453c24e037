"""The README's examples, with mirlog installed outside the checkout. `MIRLOG_PYTHONS` lists the interpreters."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [pytest.mark.system, pytest.mark.timeout(900)]

ROOT = Path(__file__).parents[2]
PYTHONS = os.environ.get("MIRLOG_PYTHONS", "").split() or [sys.executable]


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """The last commit, as pip can install it."""
    folder = tmp_path_factory.mktemp("sources")
    call("git", "clone", "--quiet", ROOT, folder / "clone")
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, folder / "clone")
    return {"wheel": next(folder.glob("*.whl")), "git": f"git+{(folder / 'clone').as_uri()}"}


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("python", PYTHONS)
def test_the_readmes_examples_run(tmp_path, sources, python, source):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment |= {"PATH": f"{tmp_path}/venv/bin{os.pathsep}{os.defpath}", "MIRLOG_CACHE": str(tmp_path / "cache")}
    call(python, "-m", "venv", tmp_path / "venv")
    call(tmp_path / "venv/bin/pip", "install", sources[source])
    shutil.copytree(ROOT / "examples", tmp_path / "examples")

    def shell(command):
        return call("sh", "-c", command, cwd=tmp_path, env=environment | {"PYTHONWARNINGS": "error"})

    assert shell("python -c 'import mirlog.rules as r; print(r.__file__)'").startswith(str(tmp_path))
    texts = re.findall(r"(?s)```console\n(.*?)```\n", (ROOT / "README.md").read_text())
    sessions = [part.split("\n", 1) for text in texts for part in re.split(r"(?m)^\$ ", text)[1:]]
    assert sessions
    for command, expected in sessions:
        assert shell(command) == expected
    shell("cp examples/skips.mir b.mir; mirlog compare -b si-pre-emit-peephole b.mir examples/skips.mir --html r.html")
    assert "S_CBRANCH_EXECZ" in (tmp_path / "r.html").read_text()
