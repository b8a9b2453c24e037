"""New calls in MIR, and the code of GlobalISel. llc verifies every result."""

import pytest

import mirlog

import llvm
from helpers import ask, function

MODULE = """--- |
  target triple = "aarch64-linux-gnu"
  declare void @"old one"()
  declare void @known()
  define void @f() { unreachable }
...
"""
CALLS = """
    bb.0:
      liveins: $w0
      %0:gpr32 = COPY $w0
      BL @"old one", csr_aarch64_aapcs, implicit-def dead $lr, implicit $sp
      $w0 = COPY %0
      RET_ReallyLR implicit $w0
"""
GENERIC = """
    bb.0:
      liveins: $w0
      %0:_(s32) = COPY $w0
      %1:_(s32) = G_CONSTANT i32 3
      %2:_(s8) = G_CONSTANT i8 255
      %3:_(s1) = G_CONSTANT i1 true
      %4:_(<2 x s32>) = G_BUILD_VECTOR %0(s32), %1(s32)
      %5:_(s32) = G_SHL %0, %1(s32)
      G_INVOKE_REGION_START
      $w0 = COPY %5(s32)
      RET_ReallyLR implicit $w0
"""


def module(body):
    return mirlog.parse(
        MODULE + function(body, fields="tracksRegLiveness: true\nregisters:\n  - { id: 9, class: gpr32 }\n")
    )


def apply(rules, body):
    text = mirlog.Pipeline(text=rules).run(module(body)).module.text()
    llvm.normalized(text)
    return text


def test_a_new_call_has_its_register_mask():
    rule = "insert_before(I, `BL &hook, csr_aarch64_aapcs`) :- I ~ `BL _, csr_aarch64_aapcs`."
    assert "BL &hook, csr_aarch64_aapcs, implicit-def $lr, implicit $sp\n" in apply(rule, CALLS)


def test_a_written_mask_takes_the_place_of_the_old_one():
    text = apply("replace(I, `BL @known, csr_aarch64_noregs`) :- I ~ `BL`.", CALLS)
    assert "BL @known, csr_aarch64_noregs, " in text
    assert "aapcs" not in text


def test_a_mask_in_a_pattern_must_be_the_call_s():
    assert ask(module(CALLS), "I ~ `BL _, csr_aarch64_noregs`") == set()
    with pytest.raises(mirlog.Error, match=r"unknown register mask 'csr_aarch64_apcs'.*csr_aarch64_aapcs"):
        mirlog.Query("I ~ `BL _, csr_aarch64_apcs`")


def test_a_new_call_may_not_clobber_what_is_read():
    with pytest.raises(mirlog.Error, match=r"\$w0"):
        apply("insert_before(I, `BL &hook, csr_aarch64_aapcs`) :- I ~ `RET_ReallyLR`.", CALLS)


def test_a_global_must_be_declared():
    with pytest.raises(mirlog.Error, match="does not declare @unknown; declare it there, or write &unknown"):
        apply("replace(I, `BL @unknown`) :- I ~ `BL`.", CALLS)
    assert apply("insert_after(I, `BL {F}, csr_aarch64_aapcs`) :- I ~ `BL {F}`.", CALLS).count('BL @"old one"') == 2


def test_generic_constants_and_types():
    constants = ask(module(GENERIC), "_ ~ `{R:reg} = G_CONSTANT {N:imm}`, generic_type(R, Type)")
    assert constants == {("%1", 3, "s32"), ("%2", -1, "s8"), ("%3", 1, "s1")}
    assert ask(module(GENERIC), "_ ~ `{_R:reg} = G_BUILD_VECTOR _, (G_CONSTANT 3)`, generic_type(_R, T)") == {
        "<2 x s32>"
    }


def test_a_new_generic_register():
    rule = """replace(I, `{Factor} = G_CONSTANT i32 {Power}
                          {D} = G_MUL {X}, {Factor}`) :-
        I ~ `{D:reg} = G_SHL {X}, (G_CONSTANT {N:imm})`, Power = 1 bshl N,
        generic_type(D, Type), Factor = new Reg(cat("_(", Type, ")"), I)."""
    assert "%10:_(s32) = G_CONSTANT i32 8\n  %5:_(s32) = G_MUL %0, %10\n" in apply(rule, GENERIC).replace("    ", "  ")


def test_each_part_of_a_generic_value_is_a_register():
    with pytest.raises(mirlog.Error, match="operand 2 of G_BUILD_VECTOR must be a virtual register that has a type"):
        apply("set_operand(X, `7`) :- I ~ `G_BUILD_VECTOR _, {X}`.", GENERIC)


def test_the_start_of_an_invoke_ends_no_block():
    assert ask(module(GENERIC), "first_terminator(_, _I), opcode(_I, Name)") == {"RET_ReallyLR"}
    assert "bb.1" in apply("split_block(I, new Block(I)) :- I ~ `G_SHL`.", GENERIC)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("insert_before(I, `BL &hook, csr_aarch64_aapcs`) :- I ~ `RET_ReallyLR`.", "true"),
        ("replace(I, `TCRETURNdi &hook, 0, csr_aarch64_aapcs`) :- I ~ `RET_ReallyLR`.", "false"),
    ],
)
def test_a_leaf_that_gets_a_call_is_none(rule, expected):
    fields = "frameInfo:\n  adjustsStack: false\n  hasCalls: false\n"
    leaf = mirlog.parse(MODULE + function("bb.0:\n  RET_ReallyLR", fields=fields))
    text = mirlog.Pipeline(text=rule).run(leaf).module.text()
    assert f"adjustsStack: {expected}\n  hasCalls: {expected}\n" in text


def with_frame(triple, body):
    text = f"declare void @known()\ndefine void @f() {{\n{body}\nret void\n}}"
    return mirlog.parse(
        llvm.tool("llc-22", f"-mtriple={triple}", "-stop-after=prologepilog", "-o", "-", text=text).stdout
    )


@pytest.mark.parametrize(
    ("triple", "call"),
    [
        ("aarch64", "BL @known, csr_aarch64_aapcs"),
        ("riscv64", "PseudoCALL target-flags(riscv-call) @known, csr_ilp32_lp64"),
        ("x86_64", "CALL64pcrel32 @known, csr_64"),
        ("amdgcn", "$sgpr30_sgpr31 = SI_CALL undef $sgpr4_sgpr5, @known, csr_amdgpu"),
    ],
)
def test_a_finished_frame_takes_no_new_call(triple, call):
    rule = f'insert_before(I, `{call}`) :- is(I, "return").'
    with pytest.raises(mirlog.Error, match="run the pass before prologepilog"):
        mirlog.Pipeline(text=rule).run(with_frame(triple, ""))


@pytest.mark.parametrize(
    "rule",
    [
        "replace(I, `BL &hook, csr_aarch64_aapcs`) :- I ~ `BL @known, ...`.",
        "insert_after(I, `frame-setup BL &hook, csr_aarch64_aapcs`) :- I ~ `BL @known, ...`.",
    ],
)
def test_the_calls_that_a_finished_frame_takes(rule):
    assert "BL &hook" in mirlog.Pipeline(text=rule).run(with_frame("aarch64", "call void @known()")).module.text()
