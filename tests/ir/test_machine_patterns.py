"""Patterns of MIR as people write them. The answers are worked out by hand."""

import pytest

import mirlog

from helpers import ask, function, rewrite

MODULE = mirlog.parse(
    function("""
        bb.0:
          %0:sreg_64 = S_MOV_B64 4294967295
          %1:sreg_32 = S_MOV_B32 4294967295
          %2:sreg_32 = S_AND_B32 %0.sub0, %0.sub1, implicit-def dead $scc
          %3:sreg_32 = S_AND_B32 %0.sub1, killed %0.sub1, implicit-def dead $scc
          %4:vgpr_32 = V_MOV_B32_e32 %3, implicit $exec
          %5:vgpr_32 = V_LSHLREV_B32_e64 2, %4, implicit $exec
          %6:vgpr_32 = V_ADD_U32_e64 %1, %5, 0, implicit $exec
          %7:vgpr_32 = V_ADD_F32_e64 1, %6, 0, %5, 1, 0, implicit $mode, implicit $exec
          %8:sreg_32 = S_MOV_B32 target-flags(amdgpu-abs32-lo) @g + 4
    """),
    mcpu="gfx900",
)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("_I ~ `S_MOV_B32 | S_MOV_B64 -1`", {1}),
        ("_I ~ `S_AND_B32 {_R:reg}, {_R:reg}`", {3}),
        ("_I ~ `S_AND_B32 {_X}, {_X}`", {3}),
        ("_I ~ `S_AND_B32 {_X}, {_R:reg}`, operand_reg(_X, _R)", {3}),
        ("_I ~ `_ = _ _, _`", {2, 3, 5}),
        ("_I ~ `_ {N:imm}, _`", {(5, 2)}),
        ("_I ~ `commutative V_ADD_U32_e64 (V_LSHLREV_B32_e64 {N:imm}, _), {R:reg}, 0`", {(6, 2, "%1")}),
        ("_I ~ `commutative V_ADD_F32_e64 src1: {R:reg}, src1_modifiers: 1`", {(7, "%6")}),
        ("_I ~ `_ clamp: {N:imm}`", {(6, 0), (7, 1)}),
        ("_I ~ `S_MOV_B32 @g + 4`, !_I ~ `S_MOV_B32 @g`", {8}),
    ],
)
def test_matches(body, expected):
    assert ask(MODULE, f"instr(_I, _, Index), {body}") == expected


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("V_ADD_F32_e64 clmp: 0", "no operand 'clmp'; did you mean 'clamp'"),
        ("V_ADD_F32_e32 _, 0", "always a register"),
        ("0 = S_MOV_B32 _", "a result is a register"),
        ("S_AND_B32 {X:rest}, _", "must end the explicit operands"),
        ("commutative _ _, _", "needs named opcodes"),
    ],
)
def test_a_pattern_that_cannot_match_is_refused(pattern, message):
    with pytest.raises(mirlog.Error, match=message):
        mirlog.Query(f"I ~ `{pattern}`")


def test_a_symbol_fills_a_part_of_an_opcode(tmp_path):
    rules = tmp_path / "pass.dl"
    rules.write_text('replace(I, `{D} = S_{Op}_B32 {X}, 1`) :- I ~ `{D} = S_MOV_B32 {X}`, Op = "OR".')
    assert "$sgpr0 = S_OR_B32 5, 1, implicit-def " in rewrite(function("bb.0:\n  $sgpr0 = S_MOV_B32 5"), rules)


def test_a_hole_takes_the_remaining_operands():
    rules = """
        replace(I, `{D} = V_SUB_F32_e64 0, {Others}`) :- I ~ `{D} = V_ADD_F32_e64 1, {Others:rest}`.
        replace(I, `{D} = V_NOT_B32_e32 {X}, {None}`) :- I ~ `{D} = V_MOV_B32_e32 {X}, {None:rest}`.
        replace(I, `{D} = S_OR_B32 {All}, implicit-def dead $scc`) :- I ~ `{D} = S_AND_B32 {All:rest}`.
    """
    output = mirlog.Pipeline(text=rules).run(MODULE).module.text()
    assert "%7:vgpr_32 = V_SUB_F32_e64 0, %6, 0, %5, 1, 0, implicit $mode, implicit $exec" in output
    assert "%4:vgpr_32 = V_NOT_B32_e32 %3, implicit $exec" in output
    assert "%3:sreg_32 = S_OR_B32 %0.sub1, killed %0.sub1, implicit-def dead $scc" in output
