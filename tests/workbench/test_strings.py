"""A string that can never match gets a warning when the rules compile."""

import pytest

import mirlog


@pytest.mark.parametrize(
    ("body", "column", "ending"),
    [
        ('opcode(I, "S_NOPP")', 11, 'is no opcode that mirlog knows; did you mean "S_NOP"?'),
        ('opcode(I, Op), Op != "s_nop"', 22, 'did you mean "S_NOP"?'),
        ('opcode(I, "getelementprt")', 11, 'did you mean "getelementptr"?'),
        ('instr{id: I}, !is(I, "may_laod")', 22, 'did you mean "may_load"?'),
        ('is(I, P), P in ["call", "zzz"]', 25, "is no property that mirlog knows"),
        ('operand_flag(X, "kill")', 17, 'did you mean "killed"?'),
    ],
)
def test_a_misspelt_string(body, column, ending):
    [warning] = mirlog.Query(body).warnings
    assert (warning.span.column, warning.message.endswith(ending)) == (column, True)


def test_other_strings_get_no_warning():
    body = 'opcode(I, Op), Op in ["phi", "MOV32rr", "S_NOP", "QUUX_OF_ANOTHER_TARGET"], is(I, "call"), function(_, "S_NOPP")'
    assert mirlog.Query(body).warnings == []
    assert mirlog.Query('opcode(1, "S_NOPP")', text='opcode(1, "S_NOPP").').warnings == []
