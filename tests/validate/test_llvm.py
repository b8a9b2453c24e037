"""LLVM 22's own miscompiles are found, and our versions of those passes are accepted."""

import random
from pathlib import Path

import pytest

import cfgs
import generators
import llvm
import opt
from helpers import function, outcomes, rewrite

EFFECTS = "implicit-def dead $exec, implicit-def dead $scc, implicit $exec"
USE = "S_NOP 0, implicit"
BRANCH = "S_CBRANCH_VCCZ %bb.2, implicit killed $vcc\nbb.1:\n  S_SENDMSG 1, implicit $exec, implicit $m0\nbb.2:\n  S_ENDPGM 0"
MASKS = "%0:sreg_64 = COPY $sgpr0_sgpr1\n  %1:sreg_64 = COPY $sgpr2_sgpr3\n  %2:sreg_64 = SI_IF_BREAK %0, %1, implicit-def $scc\n  S_NOP 0"
AND = "{}:sreg_64 = S_AND_B64 {}, implicit-def dead $scc".format

PEEPHOLE = {
    "scc_of_the_and_is_read": [  # llvm/llvm-project#215745
        "V_CMP_EQ_U32_e32 0, $vgpr0, implicit-def $vcc, implicit $exec",
        "$vcc = S_AND_B64 $exec, $vcc, implicit-def $scc",
        "$sgpr0 = S_CSELECT_B32 1, 0, implicit $scc",
        f"{USE} $sgpr0",
        BRANCH,
    ],
    "exec_is_zero": ["$exec = S_MOV_B64 0", "$vcc = S_AND_B64 $exec, $exec, implicit-def dead $scc", BRANCH],
    "exec_and_not_exec": ["$exec = S_MOV_B64 -1", "$vcc = S_ANDN2_B64 $exec, $exec, implicit-def dead $scc", BRANCH],
    "message_in_a_bundle": [
        "$exec = S_AND_B64 $exec, $sgpr0_sgpr1, implicit-def $scc",
        "S_CBRANCH_EXECZ %bb.2, implicit $exec\nbb.1:",
        "BUNDLE {\n    S_NOP 0\n    S_SENDMSG 1, implicit $exec, implicit $m0\n  }\nbb.2:",
        "S_ENDPGM 0",
    ],
}
WAVE32_PEEPHOLE = {
    "high_half_of_the_move_is_read": [
        "$sgpr0_sgpr1 = S_MOV_B64 -1",
        "$vcc_lo = S_AND_B32 $exec_lo, killed $sgpr0, implicit-def dead $scc",
        f"{USE} $sgpr1",
        BRANCH,
    ]
}
LOWERING = {
    "a_and_b_and_b": [MASKS, AND("%3", "%0, $exec"), AND("%4", "%3, $exec"), "bb.1:\n  S_ENDPGM 0, implicit %4"],
    "operand_has_changed": [
        MASKS,
        AND("%3", "$exec, %0"),
        "%0:sreg_64 = S_MOV_B64 0",
        AND("%4", "$exec, %3"),
        "bb.1:\n  S_ENDPGM 0, implicit %4",
    ],
    "scc_of_the_inner_and_is_read": [
        MASKS,
        AND("%3", "$exec, %1").replace("dead ", ""),
        "$sgpr9 = S_CSELECT_B32 1, 0, implicit $scc",
        AND("%4", "$exec, %3"),
        "bb.1:\n  S_ENDPGM 0, implicit %4, implicit $sgpr9",
    ],
}


@pytest.mark.parametrize(
    ("name", "mcpu", "cases"),
    [
        ("si-pre-emit-peephole", "gfx900", PEEPHOLE),
        ("si-pre-emit-peephole", "gfx1030", WAVE32_PEEPHOLE),
        ("si-lower-control-flow", "gfx900", LOWERING),
    ],
)
def test_llc_is_wrong_where_we_are_right(name, mcpu, cases):
    text = "".join(
        function("\n  ".join(["bb.0:", *lines]).replace("\n  bb.", "\nbb."), case) for case, lines in cases.items()
    )
    assert outcomes(text, llvm.run_pass(text, name, mcpu=mcpu), 0.25, mcpu=mcpu) == dict.fromkeys(cases, "differs")
    assert set(outcomes(text, rewrite(text, name, mcpu=mcpu), 0.25, mcpu=mcpu).values()) <= {"agrees"}


def test_llc_swaps_the_operands_of_an_andn2_that_it_makes_save_exec():
    text = (Path(__file__).parents[2] / "examples" / "andn2_saveexec.mir").read_text()
    assert outcomes(text, llvm.run_pass(text, "si-optimize-exec-masking", mcpu="gfx900"), 0.25) == {"unless": "differs"}
    assert outcomes(text, rewrite(text, "si-optimize-exec-masking"), 0.25, mcpu="gfx900") == {"unless": "agrees"}


@pytest.mark.parametrize("name", ["si-lower-control-flow", "si-late-branch-lowering"])
def test_shaders_with_kills_agree(name):
    text = llvm.compile_to(generators.shaders(random.Random(1), 12), f"-stop-before={name}", mcpu="gfx1030")
    found = list(outcomes(text, rewrite(text, name, mcpu="gfx1030"), 0.1).values())
    assert "differs" not in found
    assert found.count("agrees") > len(found) / 2


NESTED_CYCLES = """
declare i1 @choose(i32)
define i32 @f() {
b0:
  %c0 = call i1 @choose(i32 0)
  br i1 %c0, label %b3, label %b1
b1:
  br label %b2
b2:
  %c2 = call i1 @choose(i32 2)
  br i1 %c2, label %b1, label %b3
b3:
  %value = phi i32 [ 10, %b0 ], [ 20, %b2 ]
  %c3 = call i1 @choose(i32 %value)
  br i1 %c3, label %b2, label %b4
b4:
  ret i32 %value
}
"""

HOISTED_FROM_ELSE = """
declare i1 @choose(i32)
define i32 @f({i32, i32} %pair, i32 %other) {
A:
  %a = call i1 @choose(i32 0)
  br i1 %a, label %X, label %B
B:
  br label %C
C:
  %c = call i1 @choose(i32 1)
  br i1 %c, label %X, label %J
X:
  %x = extractvalue {i32, i32} %pair, 0
  br label %J
J:
  %result = phi i32 [ %other, %C ], [ %x, %X ]
  ret i32 %result
}
"""


@pytest.mark.parametrize(
    ("name", "text"),
    [("fix-irreducible", NESTED_CYCLES), ("structurizecfg", HOISTED_FROM_ELSE)],
    ids=["cycles", "hoisted"],
)
def test_opt_is_wrong_where_we_are_right(name, text):
    assert outcomes(text, opt.run(text, name), 0.5) == {"f": "differs"}
    assert outcomes(text, rewrite(text, name), 0.5) == {"f": "agrees"}


def test_structurized_random_graphs_agree():
    text = cfgs.module(range(6))
    found = list(outcomes(text, rewrite(text, "structurize"), 0.1).values())
    assert "differs" not in found
    assert found.count("agrees") > len(found) / 2
