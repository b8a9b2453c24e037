"""A pass that says nothing of debug information gives the same code with and without it."""

import re

import pytest

import mirlog

from helpers import ask, function

MIR = function("""
    bb.0:
      DBG_VALUE $sgpr0, $noreg
      $sgpr0 = S_MOV_B32 7
      DBG_VALUE $sgpr0, $noreg
      DBG_PHI $sgpr0, 1
      $sgpr1 = S_MOV_B32 8
      DBG_VALUE $sgpr1, $noreg
""")
LL = """
define i32 @f(i32 %x) !dbg !3 {
    #dbg_value(i32 %x, !4, !DIExpression(), !5)
  %a = add i32 %x, 7
    #dbg_value(i32 %a, !4, !DIExpression(), !5)
  %b = add i32 %a, 8
  ret i32 %b
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1)
!1 = !DIFile(filename: "f.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "x", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
"""

# Each immediate becomes the block's length, its instruction's position and the distance to the block's end, as digits.
MEASURE = mirlog.Pipeline(
    text="""
    set_operand(X, `{Digits}`) :-
        operand_imm(X, Value), Value > 6, operand{id: X, instr: I}, instr(I, B, N), block_span(B, _, Last),
        Length = count : instr(_, B, _), Digits = 100 * Length + 10 * N + (Last - I).
    """
)


def parse(text):
    return mirlog.parse(text, "f.mir" if text.startswith("---") else "f.ll", mcpu="gfx900")


@pytest.mark.parametrize(("text", "first", "second"), [(MIR, 201, 210), (LL, 302, 311)])
def test_positions_and_counts_leave_out_debug_lines(text, first, second):
    expected = text.replace(" 7\n", f" {first}\n").replace(" 8\n", f" {second}\n")
    without = re.compile(r" *(DBG_|#dbg_).*\n")
    assert MEASURE.run(parse(text)).module.text() == expected
    assert MEASURE.run(parse(without.sub("", text))).module.text() == without.sub("", expected)


def test_an_edit_is_explained_at_its_own_line():
    (step,) = MEASURE.explain(parse(MIR)).why(at=9)
    assert "210" in step.text


def test_a_template_copies_the_operand_that_the_rule_saw():
    rule = "replace(J, `{D} = S_NOT_B32 {X}`) :- I ~ `S_MOV_B32 {X}`, J = I + 1, J ~ `{D} = S_MOV_B32 _`."
    assert "$sgpr1 = S_NOT_B32 7" in mirlog.Pipeline(text=rule).run(parse(MIR)).module.text()


@pytest.mark.parametrize(
    ("body", "left"),
    [('is(I, "debug")', 2), ("I ~ `DBG_PHI`", 5), ("debug_use(I, `$sgpr1`, _)", 5), ('is(I, "meta")', 6)],
)
def test_a_pass_that_names_them_sees_them(body, left):
    output = mirlog.Pipeline(text=f"erase(I) :- {body}.").run(parse(MIR)).module.text()
    assert output.count("$sgpr") == left


def test_a_query_sees_them_and_steps_over_them():
    module = parse(MIR)
    assert ask(module, "next_instr(_I, _J), previous(_J, _I), instr(_I, _, First), instr(_J, _, Second)") == {(1, 4)}
