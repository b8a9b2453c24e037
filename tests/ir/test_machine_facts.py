"""What rules see of machine instructions. The expected values are those of LLVM 22's own libraries."""

import pytest

import mirlog

from helpers import ask, function

X86 = mirlog.parse(
    function(
        """
        bb.0:
          $eax = MOV32rm $rdi, 1, $noreg, 0, $noreg :: (volatile load (s32) from @g + 8, align 2)
          $ecx = MOV32rm $rdi, 1, $noreg, 0, $noreg :: (load (s32) from %stack.0.x)
          $edx = MOV32rm $rdi, 1, $noreg, 0, $noreg
          $rsi = MOV64rm $rdi, 1, $noreg, 0, $noreg :: (load acquire (p0), addrspace 256)
          INLINEASM &"", 9
          $al = SETCCr 5, implicit $eflags
          $ymm6 = AVX_SET0
          CALL64pcrel32 target-flags(x86-plt) @h, csr_win64, implicit $rsp
          CALL64m $rip, 1, $noreg, @g, $noreg, csr_64, implicit $rsp
          $rbx = MOV64rr $rbp
          RET64
        """,
        fields="frameInfo: {isCalleeSavedInfoValid: true, maxAlignment: 32}\nstack: [{id: 0, name: x, size: 4}]\n",
    ),
    mtriple="x86_64-linux-gnu",
)
GPU = mirlog.parse(
    function("""
        bb.0:
          $vgpr0 = V_MAC_F32_e32 1065353216, $vgpr1, $vgpr0, implicit $mode, implicit $exec
          $vcc_lo = V_CMP_LT_F32_e64 0, 65, 0, $vgpr0, 0, implicit $mode, implicit $exec
          S_WAITCNT 16241
    """),
    mcpu="gfx1030",
)


@pytest.mark.parametrize(
    ("module", "body", "expected"),
    [
        (X86, "removable(_I)", {1, 5, 6, 9}),
        (X86, 'is(_I, "side_effects"), is(_I, "may_load"), !is(_I, "may_store"), !is(_I, "call")', {4}),
        (X86, "memory_access(_I, 0, _, Bytes, Align, Space)", {(0, 4, 2, 0), (1, 4, 4, 0), (3, 8, 8, 256)}),
        (X86, "memory_value(_I, 0, Value, Offset)", {(0, "@g", 8), (1, "%stack.0", 0)}),
        (X86, "callee(_I, Name)", {(7, "h")}),
        (X86, "condition(_I, Name, _)", {(5, "ne")}),
        (X86, 'is(_I, "call"), writes(_I, `$ymm6`), !writes(_I, `$xmm6`)', {7}),
        (X86, 'is(_I, "return"), live_after(_I, `$ebx`), !live_after(_I, `$rsi`)', {10}),
        (X86, "use{instr: _I, reg: R}, instr_function(_I, _F), reserved_in(_F, R), !reserved(R)", {(9, "$rbp")}),
        (GPU, "tied(_X, _), named_operand(_I, Name, _X)", {(0, "src2")}),
        (GPU, 'named_operand(_I, "sdst", _X), operand_class(_X, Class)', {(1, "sreg_32")}),
        (GPU, "opcode(_I, _Op), instr_function(_I, _F), !has_opcode(_F, _Op)", {0}),
        (GPU, "takes_literal(_I, _)", {1}),
        (GPU, "instr_size(_I, Bytes)", {(0, 4), (1, 12), (2, 4)}),
        (GPU, "waits_for(_I, Counter, Count)", {(2, "vm", 1)}),
    ],
)
def test_facts(module, body, expected):
    assert ask(module, f"instr(_I, _, Index), {body}") == expected


def test_a_kernel_has_the_registers_that_its_waves_leave_it():
    definition = 'define amdgpu_kernel void @f() "amdgpu-waves-per-eu"="8" { ret void }'
    body = "bb.0:\n  S_NOP 0, implicit $vgpr31, implicit $vgpr31_vgpr32, implicit $sgpr73, implicit $sgpr74"
    module = mirlog.parse(f"--- |\n  {definition}\n...\n{function(body)}", mcpu="gfx900", mtriple="amdgcn-amd-amdhsa")
    assert ask(module, "use(_, R, _), function(_F, _), reserved_in(_F, R)") == {"$vgpr31_vgpr32", "$sgpr74"}


def test_a_rule_sees_what_the_input_does_not_mention():
    assert ask(X86, 'class_member("gr64_abcd", R)') == {"$rax", "$rbx", "$rcx", "$rdx"}
    assert ask(X86, 'Op = cat("MOV", "16rr"), opcode_property(Op, "move")') == {"MOV16rr"}
