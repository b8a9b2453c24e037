import json
from pathlib import Path

import pytest

import mirlog

import llvm
from helpers import ask, function, run
from kernels import GROW, LOOP, fill, kernel

EXAMPLE = Path(__file__).parents[2] / "examples" / "skips.mir"
PEEPHOLE = "si-pre-emit-peephole"

# The latch's branch is never taken, so folding it leaves no loop.
DOOMED_LOOP = """
bb.0:
bb.1:
  $vcc = S_AND_B64 $exec, 0, implicit-def dead $scc
  S_CBRANCH_VCCNZ %bb.1, implicit killed $vcc
bb.2:
  S_ENDPGM 0
"""


def compared(*args):
    done = run("compare", "--mcpu", "gfx900", "--json", "-", *args)
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)


def test_two_settings_of_one_pass(tmp_path):
    fill(tmp_path / "in", {"a.mir": kernel(0) + function(DOOMED_LOOP), "b.mir": kernel(1)})
    found = compared("-p", PEEPHOLE, "--set-b", "in_loops=skip", "in")
    assert [found[key] for key in ("files", "changed", "functions", "changed_functions")] == [2, 1, 3, 1]
    assert {name: (each["a"], each["b"], each["up"], each["down"]) for name, each in found["measures"].items()} == {
        "blocks": (5, 5, 0, 0),
        "branches": (0, 1, 1, 0),
        "conditional branches": (0, 1, 1, 0),
        "instructions": (5, 7, 1, 0),
        "loops": (0, 1, 1, 0),
    }
    assert found["firings"]["never-taken"] == {"a": 1, "b": 0}
    assert [(change["file"], change["function"]) for change in found["largest"]] == [("in/a.mir", "f")]


def test_the_largest_changes_come_first_and_own_measures_count(tmp_path):
    measure = (
        '.import measures\nmeasure(F, "nops", N) :- function{id: F}, N = count : { I ~ `S_NOP`, instr_function(I, F) }.'
    )
    files = {f"in/{n}.mir": kernel(n, length=length) for n, length in enumerate([2, 5, 0, 3])}
    fill(tmp_path, files | {"p.dl": "erase(I) :- I ~ `S_NOP`.", "m.dl": measure})
    found = compared("-b", "p.dl", "in", "--top", 1, "--diffs", 2, "--measure", "m.dl")
    assert [(change["function"], change["lines"]) for change in found["largest"]] == [("k1", 5), ("k3", 3)]
    assert found["measures"]["nops"] == {"a": 10, "b": 0, "up": 0, "down": 3}


def test_a_rule_can_be_left_out_of_one_side():
    found = compared("-p", PEEPHOLE, "--disable-b", "remove-execz", "--disable-b", "remove-execz-edge", EXAMPLE)
    assert (found["b"], found["measures"]["branches"]["up"]) == (
        f"{PEEPHOLE} without remove-execz, remove-execz-edge",
        1,
    )


def test_llcs_spelling_is_no_difference_but_its_decisions_are(tmp_path):
    stopped = llvm.llc(LOOP, "-stop-before=si-lower-control-flow", "-o", "-", mcpu="gfx1030").stdout
    fill(tmp_path, {"loop.mir": stopped})
    assert compared("-a", "llc:si-lower-control-flow", "-b", "si-lower-control-flow", "loop.mir")["changed"] == 0
    assert compared("-a", f"llc:{PEEPHOLE}", "-b", PEEPHOLE, EXAMPLE)["changed"] == 0
    found = compared("-a", f"llc:{PEEPHOLE}", "-b", "remove-short-exec-branches", "--set", "threshold=1", EXAMPLE)
    assert found["measures"]["branches"] == {"a": 4, "b": 5, "up": 1, "down": 0}


def test_llvm_ir_is_compared_with_opt(tmp_path):
    fill(tmp_path, {"loop.ll": LOOP, "none.ll": "declare void @f()\n"})
    expected = llvm.tool("opt-22", "-S", "-passes=structurizecfg", text=LOOP).stdout
    measures = compared("-b", "opt:structurizecfg", "*.ll")["measures"]
    assert measures["branches"]["a"] == LOOP.count(" br ")
    assert measures["conditional branches"]["b"] == expected.count(" br i1 ")
    assert measures["instructions"]["b"] == expected.count("\n  ") > measures["instructions"]["a"]


def test_a_failed_file_counts_nowhere_and_names_stay_text(tmp_path):
    fill(tmp_path, {"grow.dl": GROW})
    name = "<script>alert(1)</script>"
    fill(tmp_path / "in", {"<b>.mir": function("bb.0:\n  S_NOP 0 ; <i>", f"'{name}'"), "bad.mir": "<u>"})
    done = run("compare", "-b", "grow.dl", "in", "--html", "report.html")
    page = (tmp_path / "report.html").read_text()
    assert (done.exit_code, done.stderr.split("\n")[-2]) == (1, "2 files: 1 changed, 1 failed")
    assert "files            1           1  100.00%" in done.stdout
    assert [text for text in (name, "<b>", "<i>", "<u>") if text in page] == []
    assert all(text in page for text in ("&lt;script&gt;", "&lt;b&gt;", "&lt;i&gt;", "&lt;u&gt;"))


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["-p", PEEPHOLE], "the sides are the same"),
        (["-p", PEEPHOLE, "--set-b", "in_loop=skip"], "did you mean 'in_loops'?"),
        (["-b", PEEPHOLE, "--set", "in_loop=skip"], "did you mean 'in_loops'?"),
        (["-b", f"{PEEPHOLE},llc:none,{PEEPHOLE}"], "not between them"),
        (["-b", "llc:none", "--llc", "./gone"], "'./gone' is not a program"),
        (["-b", PEEPHOLE, "--html", EXAMPLE], "would overwrite this input"),
    ],
)
def test_misuse(args, message):
    done = run("compare", *args, EXAMPLE)
    assert done.exit_code == 2
    assert message in done.stderr


def test_what_is_for_debuggers_and_unwinders_is_no_instruction():
    body = "bb.0:\n  CFI_INSTRUCTION def_cfa_offset 16\n  DBG_PHI $sgpr0, 1\n  S_NOP 0\n  S_ENDPGM 0"
    assert ask(mirlog.parse(function(body)), 'measure(_, "instructions", N)') == {2}
