"""MIR as llc prints or accepts it, and the targets that files and options name."""

import pytest

import mirlog

from helpers import ask, function


@pytest.mark.parametrize(
    ("mnemonic", "value"),
    [
        (".id0_NONE", 0),
        (".id0_VALU_DEP_1", 1),
        (".id0_VALU_DEP_1_skip_NEXT_id1_VALU_DEP_1", 0x91),
        (".id0_TRANS32_DEP_3_skip_SKIP_4_id1_SALU_CYCLE_1", 0x4D7),
    ],
)
def test_the_mnemonic_of_a_delay_is_its_number(mnemonic, value):
    module = mirlog.parse(function(f"bb.0:\n  S_DELAY_ALU {mnemonic}\n  S_ENDPGM 0"))
    assert ask(module, "_ ~ `S_DELAY_ALU {N:imm}`") == {value}
    assert ask(module, "_ ~ `S_DELAY_ALU {Text:text}`") == {mnemonic}


def test_the_mnemonic_of_a_wait_is_text():
    module = mirlog.parse(function("bb.0:\n  S_WAITCNT .Vmcnt_0_Lgkmcnt_1\n  S_ENDPGM 0"))
    assert ask(module, "_ ~ `S_WAITCNT {Text:text}`") == {".Vmcnt_0_Lgkmcnt_1"}


@pytest.mark.parametrize("between", ["", "\n# A comment\n", "...\n", "---\n", "...\n---\n"])
def test_a_function_may_follow_the_ir_without_a_separator(between):
    text = f"--- |\n  define amdgpu_ps void @f() {{\n  name: ret void }}\n{between}name: f\nbody: |\n  bb.0:\n    S_NOP 0\n"
    module = mirlog.parse(text)
    assert module.text() == text
    assert ask(module, "opcode(_, Op), calling_convention(_, Convention)") == {("S_NOP", "amdgpu_ps")}


def test_a_second_function_in_one_document_is_not_lost():
    with pytest.raises(mirlog.Error, match=r":4:\d+: error: a line '---' must stand between two functions"):
        mirlog.parse("name: f\nbody: |\n  bb.0:\nname: g\nbody: |\n  bb.0:\n")


def test_yaml_that_only_llvm_reads():
    text = """name: f
machineFunctionInfo:
\tstackPtrOffsetReg: $sgpr32
stack:
\t-\t{ id: 7 }
callSites:
  - { bb: 0, offset: 0, fwdArgRegs: \n      - { arg: 0, reg: '$edi' }
      - { arg: 1, reg: '$esi' } }
  - { bb: 0, offset: 1, fwdArgRegs: [] }
"""
    fields = ask(mirlog.parse(text), "function_field(_, Path, Value)")
    assert fields >= {("machineFunctionInfo.stackPtrOffsetReg", "$sgpr32"), ("stack.id", "7")}
    assert {value for path, value in fields if path == "callSites.fwdArgRegs.reg"} == {"$edi", "$esi"}


def test_a_label_may_share_its_line():
    text = function("bb.0.a:  S_NOP 0\nbb.1 (align 4): liveins: $sgpr0\n  S_ENDPGM 0")
    module = mirlog.parse(text)
    assert module.text() == text
    assert ask(module, "instr(_I, _B, _), opcode(_I, Op), block_number(_B, N)") == {("S_NOP", 0), ("S_ENDPGM", 1)}
    assert ask(module, "label_name(_, Word) ; label_attribute(_, Word)") == {"a", "align"}


def test_a_block_with_target_flags_is_a_block_and_keeps_them(tmp_path):
    body = "bb.0:\n  dead $x10 = PseudoJump target-flags(riscv-call) %bb.2\nbb.1:\n  PseudoRET\nbb.2:\n  PseudoRET"
    module = mirlog.parse(function(body), mtriple="riscv64")
    assert ask(module, "edge(_, _B), block_number(_B, N)") == {2}
    rules = tmp_path / "redirect.dl"
    rules.write_text("redirect_edge(A, B, C) :- edge(A, B), block_number(B, 2), block_number(C, 1).")
    redirect = mirlog.Pipeline(rules)
    assert "PseudoJump target-flags(riscv-call) %bb.1\n" in redirect.run(module).module.text()


@pytest.mark.parametrize(
    ("triple", "options", "cpu", "lanes"),
    [
        ("amdgpu9.0a", {}, "gfx90a", 64),
        ("amdgpu11.00", {}, "gfx1100", 32),
        ("amdgpu11.00", {"mtriple": "amdgcn"}, "gfx1100", 32),
        ("amdgpu11.00", {"mattr": "+wavefrontsize64"}, "gfx1100", 64),
        ("amdgpu11", {"mcpu": "gfx1102"}, "gfx1102", 32),
        ("amdgpu10.3", {}, "gfx10-3-generic", 32),
        ("amdgpu9", {}, "gfx9-generic", 64),
        ("amdgcn", {"mtriple": "amdgpu12.50-amd-amdhsa"}, "gfx1250", 32),
        ("amdgpu13.10", {}, "gfx1310", 32),
        ("amdgpu11.70", {"mattr": "+wavefrontsize64"}, "gfx1170", 64),
    ],
)
def test_a_triple_may_name_the_cpu(triple, options, cpu, lanes):
    text = f'--- |\n  target triple = "{triple}-amd-amdhsa"\n...\n' + function("bb.0:\n  S_ENDPGM 0")
    body = "function_target(_F, Architecture, Cpu), wave(_F, Lanes, _, _, _)"
    assert ask(mirlog.parse(text, **options), body) == {("amdgcn", cpu, lanes)}


@pytest.mark.parametrize(("alias", "cpu"), [("apple-m1", "apple-a14"), ("cobalt-100", "neoverse-n2")])
def test_an_alias_of_a_cpu_has_its_features(alias, cpu):
    modules = [mirlog.parse(function("bb.0:"), mtriple="arm64-apple-macosx", mcpu=name) for name in (alias, cpu)]
    of_alias, of_cpu = (ask(module, "function_feature(_, Feature)") for module in modules)
    assert "lse" in of_alias
    assert of_alias == of_cpu


def test_a_misspelt_feature_is_refused():
    with pytest.raises(mirlog.Error, match="no feature 'wavefrontsize46' on amdgcn; did you mean 'wavefrontsize"):
        mirlog.parse(function("bb.0:"), mcpu="gfx1100", mattr="+xnack,+wavefrontsize46")
