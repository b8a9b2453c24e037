import json
from pathlib import Path

import pytest

import mirlog

import llvm
from helpers import function, run

ROOT = Path(__file__).parents[2]
KERNELS = ROOT / "examples" / "kernels" / "image.mir"
SEARCH = ROOT / "examples" / "search.ll"
SKIPS = ROOT / "examples" / "skips.mir"
WRONG = ROOT / "examples" / "wrong_lanes.dl"


def test_a_right_pass_gives_status_0_and_a_wrong_one_1():
    right = run("validate", "-p", "remove-short-exec-branches", "--set", "threshold=99", SKIPS)
    assert (right.exit_code, " agrees: " in right.stdout, "0 differ" in right.stderr) == (0, True, True)
    assert run("validate", "-q", "-p", "remove-short-exec-branches", "--set", "threshold=99", SKIPS).stdout == ""
    wrong = run("validate", "-p", WRONG, KERNELS, "--json", "-")
    report = json.loads(wrong.stdout)
    assert (wrong.exit_code, report["agrees"], report["differs"]) == (1, 0, len(report["functions"]))


@pytest.mark.parametrize("seed", range(1, 4))
def test_a_mistake_that_shows_only_on_equal_values_is_found_with_any_seed(seed):
    assert "0 agree, 2 differ" in run("validate", "-p", WRONG, KERNELS, "--seed", seed).stderr


def test_two_files(tmp_path):
    new = tmp_path / "new.ll"
    new.write_text(text := SEARCH.read_text().replace("-1", "-2"))
    result = run("validate", SEARCH, new)
    assert result.exit_code == 1
    assert "returns 0xffffffffffffffff, and the new one 0xfffffffffffffffe" in result.stdout
    assert run("validate", SEARCH, SEARCH).stderr == "0 changed functions: 0 agree, 0 differ, 0 unknown\n"
    assert "would overwrite" in run("validate", SEARCH, new, "--json", new).stderr
    assert new.read_text() == text


def test_misuse(tmp_path):
    assert "or else two files" in run("validate", SEARCH).stderr
    assert "cannot read this file" in run("validate", SEARCH, tmp_path / "missing.ll").stderr
    assert "is MIR, and the other LLVM IR" in run("validate", SEARCH, KERNELS).stderr
    (tmp_path / "model.dl").write_text(
        'does(I, $Set($Operand(0), $Unary("ctpopp", 32, $Operand(1)))) :- I ~ `COPY | V_MOV_B32_e32`.'
    )
    assert "did you mean 'ctpop'" in run("validate", "-p", WRONG, KERNELS, "--model", tmp_path / "model.dl").stderr


def test_a_function_that_one_file_lacks_is_unknown(tmp_path):
    (tmp_path / "new.ll").write_text(SEARCH.read_text().replace("@search", "@find"))
    assert (
        "@search unknown: the new version has no such function" in run("validate", SEARCH, tmp_path / "new.ll").stdout
    )


def test_a_pass_of_llvm():
    llvm.tool("opt-22", "--version")
    assert " agrees: " in run("validate", "-p", "opt:reg2mem", SEARCH).stdout


def test_in_a_run_line(tmp_path):
    for name, rules in (("right", "remove-short-exec-branches --set threshold=99"), ("wrong", WRONG)):
        code = (SKIPS if name == "right" else KERNELS).read_text()
        (tmp_path / f"{name}.mir").write_text(f"# RUN: mirlog validate -p {rules} %s\n{code}")
    assert run("test", tmp_path / "right.mir").exit_code == 0
    wrong = run("test", tmp_path / "wrong.mir")
    assert (wrong.exit_code, "@histogram differs" in wrong.output) == (1, True)


def test_reduce_keeps_a_difference(tmp_path):
    llvm.tool("llc-22", "--version")
    lines = [
        "$sgpr4 = S_MOV_B32 1",
        "$sgpr0_sgpr1 = S_AND_SAVEEXEC_B64 $sgpr2_sgpr3, implicit-def $exec, implicit-def $scc, implicit $exec",
        "S_NOP 1",
        "S_ENDPGM 0, implicit $vgpr0",
    ]
    (tmp_path / "a.mir").write_text(function("\n  ".join(["bb.0:", *lines])))
    result = run("reduce", tmp_path / "a.mir", "-p", WRONG, "--differs", "-o", tmp_path / "small.mir")
    assert result.exit_code == 0, result.stderr
    small = mirlog.read(tmp_path / "small.mir")
    assert len(mirlog.Query("instr(I, _, _)").run(small).rows) == 2
    assert [each.outcome for each in mirlog.Validator().run(mirlog.Pipeline(WRONG), small)] == ["differs"]
