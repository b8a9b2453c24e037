import os
import random
import re

import pytest

import mirlog

import generators
import llvm
from helpers import ask, function, pipeline

ODD = """\
# A comment.
--- |
  define amdgpu_ps void @"a b"() #0 {
  x.1:
    ret void
  }
  ; define amdgpu_gs void @"a b"() {
  attributes #0 = { nounwind "target-cpu"="gfx1030" "target-features"="+wavefrontsize64" }
...
---
name: 'a b'   # The name.
body: |
  ; Before the first block.
  bb.3.x.1 (align 4):
    liveins: $sgpr0_sgpr1:0x3
    successors: %bb.7(1), %bb.2(3) ; weights
    liveins: $vgpr0
    %foo:sreg_64, dead %1:vgpr_32(s32) = nofpexcept   FUTURE_OP killed  %2.sub0(tied-def 0),-1 , 4294967295,
    INLINEASM &"a; {b} %bb.9, \\22", 1 /* x, y */, 9 /* spans
      lines */, implicit-def $vcc, debug-location !5
    BUNDLE implicit-def $vgpr0 { $vgpr0 = V_MOV_B32_e32 0, implicit $exec
      S_NOP 0 ; } no end
    }
    $vgpr0 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0 :: (load (s32) from `ptr getelementptr (i8, ptr @g, i64 1)`), (x)
    S_CBRANCH_SCC0 %bb.2, implicit $scc, mmra !3

  bb.7.with space:
  bb.2 (%ir-block."a: b"):
    S_ENDPGM 0
alignment: 4
...
---
name: empty
...
"""


def test_odd_text_is_understood():
    module = mirlog.parse(ODD)
    assert ask(module, "function(_, Name)") == {"a b", "empty"}
    assert ask(module, "calling_convention(F, C)") == {("@a b", "amdgpu_ps"), ("@empty", "ccc")}
    assert ask(module, 'wave{function: F, lanes: N}, function_target(F, _, "gfx1030")') == {("@a b", 64)}
    assert ask(module, 'function_field(_, "alignment", V)') == {"4"}
    assert ask(module, "successor(A, B, _, P)") == {
        ("@a b:bb.3", "@a b:bb.7", 0x20000000),
        ("@a b:bb.3", "@a b:bb.2", 0x60000000),
        ("@a b:bb.7", "@a b:bb.2", 0x80000000),
    }
    assert ask(module, "listed_live_in(_, R, Lanes)") == {("$sgpr0_sgpr1", 3), ("$vgpr0", -1)}
    assert ask(module, "bundled(I, Head)") == {(f"@a b:bb.3:{n}", "@a b:bb.3:2") for n in (3, 4)}
    assert ask(module, "instr_flag(_, Flag)") == {"nofpexcept"}
    assert ask(module, "instr(_I, _, 0), operand(_X, _I, N), operand_imm(_X, V), N > 0") == {(3, -1), (4, 4294967295)}
    assert ask(module, "instr(_I, _, 0), def(_I, R, _)") == {"%foo", "%1"}
    assert ask(module, "use(_, R, _X), operand_sub_register(_X, S), operand_flag(_X, F)") == {("%2", "sub0", "killed")}
    assert ask(module, 'opcode(_I, "INLINEASM"), N = count : operand(_, _I, _)') == {4}
    assert ask(module, "operand_block(X, B)") == {("@a b:bb.3:6:0", "@a b:bb.2")}


VARIANTS = {
    "as is": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "no final newline": lambda text: text.rstrip("\n"),
    "no end marker": lambda text: text.removesuffix("...\n"),
    "tabs": lambda text: re.sub(r"(?m)^ +(?=[^ ])", lambda indent: "\t" * (len(indent[0]) // 2), text),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "indented keys": lambda text: re.sub(r"(?m)^(?![-.]{3}|\Z)", " ", text),
    "comment behind the body": lambda text: text.replace("S_ENDPGM 0\n", "S_ENDPGM 0\n # CHECK: s_endpgm\n"),
    "latin-1": lambda text: "# caf\udce9\n" + text,
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_files_as_people_save_them_keep_every_byte_and_give_the_same_result(variant):
    change = VARIANTS[variant]
    assert mirlog.parse(change(ODD)).text() == change(ODD)
    clean = generators.module(generators.skip, random.Random(1), 20, ["S_NOP 0"])
    expected, actual = (
        pipeline("si-pre-emit-peephole").run(mirlog.parse(t, mcpu="gfx900")) for t in (clean, change(clean))
    )
    assert expected.changed
    assert re.sub(" +\n", "\n", actual.module.text()) == re.sub(" +\n", "\n", change(expected.module.text()))


def test_an_edit_leaves_the_odd_lines_of_its_block_alone(tmp_path):
    (tmp_path / "p.dl").write_text("set_operand(X, `1`) :- _ ~ `S_NOP {X}`.")
    text = ODD.replace("FUTURE_OP", "KILL")
    assert mirlog.Pipeline(tmp_path / "p.dl").run(mirlog.parse(text)).module.text() == text.replace(
        "S_NOP 0", "S_NOP 1"
    )


@llvm.needs_shared
def test_llvms_own_inputs_come_back_byte_for_byte(tmp_path):
    (tmp_path / "idle.dl").write_text("")
    paths = sorted(llvm.SHARED.glob("*.mir"))
    assert paths
    for path in paths:
        assert mirlog.Pipeline(tmp_path / "idle.dl").run(mirlog.read(path)).module.text().encode() == path.read_bytes()


@pytest.mark.parametrize(
    "successors",
    [
        "",
        "successors: %bb.1, %bb.2, %bb.3",
        "successors: %bb.3(5), %bb.2, %bb.1(0x7)",
        "successors: %bb.3(1), %bb.2(1), %bb.1(1)",
    ],
)
def test_successors_and_probabilities_equal_llcs(successors):
    branches = "S_CBRANCH_SCC0 %bb.3, implicit $scc\n  S_CBRANCH_SCC1 %bb.2, implicit $scc"
    text = function(f"bb.0:\n  {successors}\n  {branches}\nbb.1:\nbb.2:\n  S_ENDPGM 0\nbb.3:")
    lines = llvm.blocks(llvm.normalized(text, mcpu="gfx900"))
    printed = {name: re.findall(r"%(bb\.\d)\((\w+)\)", "".join(some[:1])) for name, some in lines.items()}
    expected = {(a, f"@f:{b}", n, int(p, 16)) for a, edges in printed.items() for n, (b, p) in enumerate(edges)}
    assert ask(mirlog.parse(text), "successor(A, B, N, P)") == expected


@pytest.mark.parametrize(
    ("options", "attributes", "expected"),
    [
        ({}, "", ("", 64)),
        ({"mcpu": "gfx1030"}, "", ("gfx1030", 32)),
        ({"mcpu": "gfx1030"}, '"target-cpu"="gfx900"', ("gfx900", 64)),
        ({"mcpu": "gfx1030"}, '"target-features"="+wavefrontsize64"', ("gfx1030", 64)),
        ({"mcpu": "gfx1030", "mattr": "-wavefrontsize64"}, '"target-features"="+wavefrontsize64"', ("gfx1030", 32)),
    ],
)
def test_the_cpu_and_its_features_have_llcs_precedence(options, attributes, expected):
    text = f"--- |\n  define void @f() {attributes} {{ ret void }}\n...\n" + function("bb.0:\n  S_ENDPGM 0")
    assert ask(mirlog.parse(text, **options), "function_target(_F, _, Cpu), wave(_F, N, _, _, _)") == {expected}


def test_in_wave32_an_implicit_vcc_is_its_low_half():
    text = function("bb.0:\n  S_NOP 0, implicit $vcc\n  $vcc = S_MOV_B64 0")
    assert ask(mirlog.parse(text, mcpu="gfx1030"), "operand_reg(_, R)") == {"$vcc_lo", "$vcc"}
    assert ask(mirlog.parse(text, mcpu="gfx900"), "operand_reg(_, R)") == {"$vcc"}


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("$vgpr0 = V_MOV_B32_e32 0 «implicit $exec", "expected a comma"),
        ("«$vgpr0 V_MOV_B32_e32 0", "expected '='"),
        ("$vgpr0 = «= COPY $vgpr1", "expected an opcode"),
        ("«5 = COPY $vgpr1", "expected a register"),
        ("S_NOP 0,«, 1", "expected an operand"),
        ("S_NOP killed «7", "expected a register"),
        ("S_NOP «99999999999999999999999", "does not fit"),
        ("S_BRANCH «%bb.9", "there is no block bb.9"),
        ('INLINEASM &«"open', "never closed"),
        ("S_NOP 0 :: «(load (s32) from", "never closed"),
        ("S_NOP 0 «/* open", "never closed"),
        ("«# hash", "starts with ';'"),
        ("«}", "closes no bundle"),
        ("«BUNDLE {", "not closed"),
        ("«successors: %bb.0", "must come before"),
        ("«bb.0:", "defined twice"),
        ("«bb.x:", "a block starts with"),
    ],
)
def test_a_bad_line_is_located(marked, message):
    with pytest.raises(mirlog.Error) as raised:
        mirlog.parse(function(f"bb.0:\n  S_NOP 1\n  {marked.replace('«', '')}\n  S_ENDPGM 0"), "a.mir")
    (diagnostic,) = raised.value.diagnostics
    assert message in diagnostic.message
    assert diagnostic.span == ("a.mir", 6, 5 + marked.index("«"), "    " + marked.replace("«", ""))


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("title: not MIR\n", 1, "expected a MIR function"),
        ("name: f\nbody: |\n  bb.0:\nS_NOP 0\n", 4, "not indented"),
        ("name: f\nbody: |\nbb.0:\n  S_NOP 0\n", 3, "not indented"),
        ("# A comment.\rname: f\r", 1, "not CR"),
        ("name: f\nbody: >\n  bb.0:\n", 2, "expected 'body: |'"),
        ("name: f\nbody: |\n  S_NOP 0\n", 3, "expected a block's label"),
        ("name: f\n".encode("utf-16").decode(errors="surrogateescape"), 1, "not UTF-8"),
    ],
)
def test_a_bad_document_is_located(text, line, message):
    with pytest.raises(mirlog.Error, match=f"<text>:{line}:\\d+: error: .*{re.escape(message)}"):
        mirlog.parse(text)


def test_nothing_is_guessed_about_an_unknown_name():
    module = mirlog.parse(function("bb.0:\n  S_FUTURE $sgpr999\n  S_ENDPGM 0"))
    assert ask(module, "opcode(_, Name)") == {"S_FUTURE", "S_ENDPGM"}
    with pytest.raises(mirlog.Error, match="5:5: error: LLVM 22 has no opcode 'S_FUTURE'"):
        ask(module, 'is(I, "branch")')
    with pytest.raises(mirlog.Error, match=r"5:14: error: LLVM 22 has no register '\$sgpr999'"):
        ask(module, "unit(R, U)")
    with pytest.raises(mirlog.Error, match="no CPU 'gfx9000'"):
        mirlog.parse(module.text(), mcpu="gfx9000")


def test_a_fault_in_memory_operands_is_located():
    with pytest.raises(mirlog.Error, match=r"5:\d+: error: this bracket was never opened"):
        mirlog.parse(function("bb.0:\n  S_NOP 0, debug-location !17 :: load (s32) from %ir.7)"))


def test_a_file_for_another_target_is_kept_and_gives_what_needs_no_table():
    text = function("bb.0:\n  CFI_INSTRUCTION escape 0x16, 0x12\n  JMP_1 %bb.1\nbb.1:\n  RET 0")
    module = mirlog.parse(text, mtriple="mips")
    assert module.text() == text
    assert ask(module, "opcode(_, Name)") == {"CFI_INSTRUCTION", "JMP_1", "RET"}
    with pytest.raises(mirlog.Error, match=r"6:5: error: .*'JMP_1'.* no table for mips"):
        ask(module, "edge(A, B)")


def test_mutated_text_gives_a_result_or_a_message():
    rng, outcomes = random.Random(0), set()
    texts = [
        ODD.replace("FUTURE_OP", "KILL"),
        *(function(make(rng, 64)) for make in [generators.vcc_branch, generators.mask_chains] * 5),
    ]
    passes, checker = (
        pipeline("si-lower-control-flow", "si-late-branch-lowering", "si-pre-emit-peephole"),
        mirlog.Checker(),
    )
    for _ in range(int(os.environ.get("MIRLOG_FUZZ", "100")) * 5):
        tokens, donor = (re.findall(r"\w+|\s+|.", rng.choice(texts)) for _ in range(2))
        for _ in range(rng.randint(1, 3)):
            at, start = rng.randrange(len(tokens)), rng.randrange(len(donor))
            tokens[at : at + rng.choice([0, 1, 1, 4])] = donor[start : start + rng.choice([0, 1, 1, 4])]
        text = "".join(tokens)
        try:
            module = mirlog.parse(text, mcpu="gfx900")
            assert module.text() == text
            checker.run(module)
            mirlog.parse(passes.run(module).module.text())
            outcomes.add("rewritten")
        except mirlog.Error:
            outcomes.add("refused")
    assert outcomes == {"rewritten", "refused"}
