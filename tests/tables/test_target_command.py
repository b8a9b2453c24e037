"""The quick tests. tests/system/test_own_llvm.py makes real tables."""

import os
import re
import shutil
from pathlib import Path

import pytest

from mirlog.ir import TABLES

import llvm
from helpers import cli, function, run

ROOT = Path(__file__).parents[2]


def test_an_added_table_serves_its_family_until_it_is_removed(tmp_path):
    """x86-64's table has i386's opcodes too."""
    environment = os.environ | {"MIRLOG_TARGETS": str(tmp_path)}
    question = ["query", "-", "--mtriple=i686-linux", "-e", 'is(I, "return")', "--format=tsv"]
    text = function("bb.0:\n  NOOP\n  RET32")
    shutil.copy(TABLES / "x86_64.zip", tmp_path / "i386.zip")
    assert cli(*question, input=text, env=environment).stdout == "I\n@f:bb.0:1\n"
    assert re.search(rf"i386 +22\S+ +{tmp_path}", cli("target", "list", env=environment).stdout)
    assert cli("target", "remove", env=environment).stdout == "removed i386\n"
    assert "no table for i686; `mirlog target add" in cli(*question, input=text, env=environment).stderr


def test_a_damaged_table_is_named(tmp_path):
    (tmp_path / "amdgcn.zip").write_text("nonsense")
    done = cli("target", "list", env=os.environ | {"MIRLOG_TARGETS": str(tmp_path)})
    assert done.stderr.startswith(f"{tmp_path}/amdgcn.zip: error: cannot read this table")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["add", "--llvm-config", "./gone"], "needs ./gone, which cannot be run"),
        (["add", "--llvm-config", "true"], "this needs the llvm-config of LLVM 19 or later"),
        (["remove", "amdgcn"], "has no table for this architecture"),
    ],
)
def test_refusals(arguments, message):
    done = run("target", *arguments)
    assert done.exit_code
    assert message in done.stderr


def test_an_llc_of_another_release_is_pointed_out(tmp_path):
    llvm.tool("llc-22", "--version")
    other = tmp_path / "llc"
    other.write_text('#!/bin/sh\n[ "$1" = --version ] && echo "LLVM version 24.0.0git" || exec llc-22 "$@"\n')
    other.chmod(0o700)
    rewrite = ["rewrite", "-p", "llc-readable", "--verify", ROOT / "examples" / "skips.mir"]
    assert "this is LLVM 24, but the table for amdgcn is from LLVM 22" in run(*rewrite, "--llc", other).stderr
    assert run(*rewrite).stderr == ""


def test_the_manuals_pass_runs_on_a_dump_of_triton(tmp_path):
    rules, dump = tmp_path / "priority.dl", Path(__file__).with_name("triton-add-gfx942.txt")
    rules.write_text(re.search(r"(?s)```prolog\n(.*?)```", (ROOT / "docs" / "targets.md").read_text())[1])
    result = run("rewrite", "-p", rules, dump).stdout
    loads = len(re.findall(r" = GLOBAL_LOAD", dump.read_text()))
    assert len(re.findall(r"S_SETPRIO 1\n.* = GLOBAL_LOAD.*\n +S_SETPRIO 0\n", result)) == loads > 0
    assert re.sub(r" +S_SETPRIO .\n", "", result) == dump.read_text()
