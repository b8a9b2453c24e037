"""Edits that LLVM's verifier rejects. Each is also made in the text, so that llc confirms that it is a fault."""

import pytest

import mirlog

import llvm
from helpers import function

VECTORS = """
    bb.0:
      %0:vgpr(<2 x s32>) = G_IMPLICIT_DEF
      %1:sgpr(s32) = G_CONSTANT i32 1
      %2:sgpr(s64) = G_CONSTANT i64 1
      %3:vgpr(s32) = G_EXTRACT_VECTOR_ELT %0, %1
      %4:vgpr(<2 x s32>) = G_INSERT_VECTOR_ELT %0, %3, %1
      %5:sreg_32(s32) = COPY %1
      %6:sreg_32 = S_NOT_B32 %5, implicit-def $scc
      G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.end.cf), %1
      S_ENDPGM 0
"""
COPIES = """
    bb.0:
      %0:vgpr_32(s32) = G_IMPLICIT_DEF
      %1:sgpr(s32) = G_IMPLICIT_DEF
      %2:sreg_32(s32) = COPY %1
      S_ENDPGM 0
"""
BRANCHES = """
    bb.0:
      successors: %bb.1, %bb.2
      S_CBRANCH_EXECZ %bb.2, implicit $exec
      S_BRANCH %bb.1
    bb.1:
      S_ENDPGM 0
    bb.2:
      S_ENDPGM 0
"""
BUNDLE = """
    bb.0:
      liveins: $sgpr0
      BUNDLE implicit-def $sgpr1, implicit $sgpr0 {
        $sgpr1 = S_MOV_B32 $sgpr0
      }
      S_ENDPGM 0
"""
MEMSET = """
    bb.0:
      %0:_(p1) = G_IMPLICIT_DEF
      %1:_(s8) = G_IMPLICIT_DEF
      %2:_(s64) = G_IMPLICIT_DEF
      G_MEMSET %0, %1, %2, 0 :: (store (s8), addrspace 1)
      S_ENDPGM 0
"""
RESOURCE = "$sgpr0_sgpr1_sgpr2_sgpr3_sgpr4_sgpr5_sgpr6_sgpr7"
IMAGE = f"""
    bb.0:
      liveins: $vgpr0_vgpr1, {RESOURCE}
      $vgpr2 = IMAGE_LOAD_V1_V2_gfx10 $vgpr0_vgpr1, {RESOURCE}, 1, 1, -1, 0, 0, 0, 0, 0, 0, implicit $exec :: (load (s32))
      S_ENDPGM 0
"""


def source(body):
    is_ssa = "false" if body is COPIES else "true"
    return function(body, fields=f"tracksRegLiveness: true\nisSSA: {is_ssa}\n")


def assert_llc_rejects_only(text, old, new):
    llvm.normalized(text, mcpu="gfx1030")
    assert text.count(old) == 1
    done = llvm.llc(text.replace(old, new), "-x=mir", "-run-pass=none", "-o", "-", mcpu="gfx1030", check=False)
    assert "Bad machine code" in done.stderr


@pytest.mark.parametrize(
    ("body", "rule", "change", "message"),
    [
        (
            VECTORS,
            'set_register(X, R) :- _ ~ `G_EXTRACT_VECTOR_ELT _, {X}`, _ ~ `{R:reg} = G_CONSTANT`, generic_type(R, "s64").',
            ("EXTRACT_VECTOR_ELT %0, %1", "EXTRACT_VECTOR_ELT %0, %2"),
            "is an index, so it must have 32 bits",
        ),
        (
            VECTORS,
            "set_register(X, R) :- _ ~ `G_INSERT_VECTOR_ELT {R:reg}, {X}, _`.",
            ("%0, %3, %1", "%0, %0, %1"),
            "operand 2 of G_INSERT_VECTOR_ELT cannot be a vector",
        ),
        (
            VECTORS,
            "set_register(X, `$exec_lo`) :- _ ~ `G_INTRINSIC_W_SIDE_EFFECTS _, {X}`.",
            ("end.cf), %1", "end.cf), $exec_lo"),
            "cannot be a physical register",
        ),
        (
            VECTORS,
            "set_register(X, R) :- _ ~ `S_NOT_B32 {X}`, _ ~ `COPY {R:reg}`.",
            ("S_NOT_B32 %5", "S_NOT_B32 %1"),
            "%1 has no class yet",
        ),
        (
            COPIES,
            "set_register(X, R) :- _ ~ `COPY {X}`, I ~ `{R:reg} = G_IMPLICIT_DEF`, instr(I, _, 0).",
            ("COPY %1", "COPY %0"),
            "cannot take a vector register to a scalar one",
        ),
        (
            BRANCHES,
            'set_opcode(I, "S_BRANCH") :- I ~ `S_CBRANCH_EXECZ`.',
            ("S_CBRANCH_EXECZ %bb.2, implicit $exec", "S_BRANCH %bb.2"),
            "has the successor bb.1, but no way to get there",
        ),
        (
            BUNDLE,
            'set_register(X, `$sgpr5`) :- opcode(I, "BUNDLE"), operand(X, I, 1).',
            ("implicit $sgpr0", "implicit $sgpr5"),
            r"no member of this bundle reads \$sgpr5",
        ),
        (
            IMAGE,
            'set_operand(X, `2`) :- named_operand(_, "dim", X).',
            (", 1, 1, -1", ", 1, 2, -1"),
            "the address has 3 words",
        ),
        (
            MEMSET,
            "set_operand(X, `2`) :- _ ~ `G_MEMSET _, _, _, {X}`.",
            ("%2, 0", "%2, 2"),
            "must be 0 or 1",
        ),
    ],
    ids=["index", "element", "physical", "bank", "copy", "branches", "header", "address", "tail"],
)
def test_what_llc_rejects_is_refused(body, rule, change, message):
    text = source(body)
    assert_llc_rejects_only(text, *change)
    with pytest.raises(mirlog.Error, match=message):
        mirlog.Pipeline(text=rule).run(mirlog.parse(text, mcpu="gfx1030"))


def test_an_image_may_get_another_dim_with_as_many_coordinates():
    rule = 'set_operand(X, `4`) :- named_operand(_, "dim", X).'
    text = mirlog.Pipeline(text=rule).run(mirlog.parse(source(IMAGE), mcpu="gfx1030")).module.text()
    assert ", 1, 4, -1" in llvm.normalized(text, mcpu="gfx1030")


def test_an_unconditional_branch_needs_a_block():
    text = function("bb.0:\n  BL &f, csr_aarch64_aapcs, implicit-def $lr, implicit $sp")
    with pytest.raises(mirlog.Error, match="B must name the block"):
        mirlog.Pipeline(text='set_opcode(I, "B") :- I ~ `BL`.').run(mirlog.parse(text, mtriple="aarch64-linux-gnu"))


def test_a_copy_cannot_go_from_the_vector_bank_to_the_scalar_one():
    text = source(COPIES).replace("vgpr_32", "vgpr").replace("sreg_32", "sgpr")
    rule = "set_register(X, R) :- _ ~ `COPY {X}`, I ~ `{R:reg} = G_IMPLICIT_DEF`, instr(I, _, 0)."
    with pytest.raises(mirlog.Error, match="cannot take a vector register to a scalar one"):
        mirlog.Pipeline(text=rule).run(mirlog.parse(text, mcpu="gfx1030"))
