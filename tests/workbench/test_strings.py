"""A string that can never match is an error when the rules compile."""

import pytest

import mirlog


@pytest.mark.parametrize(
    ("body", "column", "message"),
    [
        ('opcode(I, "S_NOPP")', 11, 'is no opcode that mirlog knows; did you mean "S_NOP"?'),
        ('opcode(I, Op), Op != "s_nop"', 22, 'did you mean "S_NOP"?'),
        ('opcode(I, "getelementprt")', 11, 'did you mean "getelementptr"?'),
        ('instr{id: I}, !is(I, "may_laod")', 22, 'did you mean "may_load"?'),
        ('is(I, P), P in ["call", "zzz"]', 25, "is no property that mirlog knows"),
        ('operand_flag(X, "kill")', 17, 'did you mean "killed"?'),
        ('named_operand(I, "ofset", X)', 18, 'did you mean "offset"?'),
        ('register_name(R, "exec")', 18, 'did you mean "$exec"?'),
        ('reg_class(R, "VGPR_32")', 14, 'did you mean "vgpr_32"?'),
        ('function_feature(F, "wavefrontsize_64")', 21, 'did you mean "wavefrontsize64"?'),
    ],
)
def test_a_misspelt_string(body, column, message):
    with pytest.raises(mirlog.Error) as raised:
        mirlog.Query(body)
    [error] = raised.value.diagnostics
    assert error.span.column == column
    assert message in error.message


def test_a_string_of_any_target_passes():
    opcodes = '["phi", "MOV32rr", "S_NOP", "V_PK_ADD_F32_gfx1250", "QUUX_OF_ANOTHER_TARGET"]'
    body = f'opcode(I, Op), Op in {opcodes}, is(I, "may_throw"), function(_, "S_NOPP"), register_name(_, "$rax")'
    assert mirlog.Query(body).warnings == []
    assert mirlog.Query('opcode(1, "S_NOPP")', text='opcode(1, "S_NOPP").').warnings == []
