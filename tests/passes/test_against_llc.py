"""The passes that LLVM 22 has too give what llc gives. test_differences.py has the cases where they must not."""

import random
import re

import pytest

import agreement
import generators
import llvm
from helpers import function, outcomes, rewrite

TARGETS = [("gfx900", 64), ("gfx1030", 32), ("gfx1200", 32)]
PEEPHOLE, LOWER, LATE = "si-pre-emit-peephole", "si-lower-control-flow", "si-late-branch-lowering"


def same(text, name, mcpu, mattr=""):
    """Also makes sure that the pass had something to do."""
    text = llvm.normalized(text, mcpu=mcpu, mattr=mattr)
    assert rewrite(text, name, mcpu=mcpu, mattr=mattr) != text
    agreement.assert_same_as_llc(text, name, mcpu=mcpu, mattr=mattr)


def without_debug(text):
    return "".join(line for line in text.splitlines(keepends=True) if "DBG_VALUE" not in line)


def test_cfg_analyses_on_any_graph():
    """Which block of an endless cycle is the post-dominator root is arbitrary, so here those have just one."""
    rng = random.Random(1)
    graphs = [body for body in (generators.any_cfg(rng) for _ in range(800)) if not generators.has_long_trap(body)]
    agreement.assert_same_cfg_analyses("".join(function(body, f"f{n}") for n, body in enumerate(graphs)), mcpu="gfx900")


def test_post_dominators_of_one_endless_loop():
    body = "bb.0:\n  S_CBRANCH_SCC0 %bb.4, implicit $scc\nbb.1:\nbb.2:\nbb.3:\n  S_BRANCH %bb.1\nbb.4:\n  S_ENDPGM 0"
    agreement.assert_same_cfg_analyses(function(body), mcpu="gfx900")


@pytest.mark.parametrize(("mcpu", "lanes"), TARGETS)
def test_vcc_branches(mcpu, lanes):
    """llc counts debug instructions towards the distance that it searches, so it gets the functions without those."""
    text = generators.module(generators.vcc_branch, random.Random(mcpu), 500, lanes)
    plain = without_debug(text)
    assert plain != text
    same(plain, PEEPHOLE, mcpu)
    assert without_debug(rewrite(text, PEEPHOLE, mcpu=mcpu)) == rewrite(plain, PEEPHOLE, mcpu=mcpu)


@pytest.mark.parametrize("mcpu", ["gfx900", "gfx908", "gfx1010", "gfx1100", "gfx1200"])
def test_skips(mcpu):
    text = generators.module(generators.skip, random.Random(mcpu), 400)
    same(text, PEEPHOLE, mcpu)
    ours, theirs = agreement.removed_skips(text, mcpu=mcpu)
    assert ours == theirs
    assert 40 < len(ours) < 360


def test_without_a_cpu_no_skip_goes():
    text = generators.module(generators.skip, random.Random(1), 20, ["S_NOP 0"])
    assert agreement.removed_skips(text, mcpu="") == (set(), set())


@pytest.mark.parametrize("mcpu", ["gfx803", "gfx900"])
def test_index_regions(mcpu):
    same(generators.module(generators.index_regions, random.Random(mcpu), 300), PEEPHOLE, mcpu)


@pytest.mark.parametrize("mcpu", ["gfx942", "gfx950"])
def test_unpacking(mcpu):
    same(generators.module(generators.mfma_shadow, random.Random(mcpu), 400), PEEPHOLE, mcpu)


@pytest.mark.parametrize("name", [LOWER, LATE, PEEPHOLE])
@pytest.mark.parametrize("mcpu", ["gfx900", "gfx1030", "gfx1100"])
def test_pixel_shaders(mcpu, name):
    ir = generators.shaders(random.Random(mcpu), 40)
    same(llvm.compile_to(ir, f"-stop-before={name}", mcpu=mcpu), name, mcpu)


@pytest.mark.parametrize(("mcpu", "lanes"), TARGETS[:2])
def test_mask_chains(mcpu, lanes):
    """llc's combining changes some values. Ours changes none, and is the same in every other function."""
    text = llvm.normalized(generators.module(generators.mask_chains, random.Random(mcpu), 200, lanes), mcpu=mcpu)

    def changed_by(output):
        """Each result of an AND or an OR that is still there is observed at the end."""
        old, new = llvm.bodies(text), llvm.bodies(output)
        sides = ["", ""]
        for name in old:
            before, after = (
                set(re.findall(r"(%\d+):\w+ = S_(?:AND|OR)_", "\n".join(each[name]))) for each in (old, new)
            )
            uses = "".join(f", implicit {register}" for register in sorted(before & after))
            for side, lines in enumerate((old[name], new[name])):
                sides[side] += function("\n".join(lines) + uses, name)
        return {name for name, outcome in outcomes(*sides, mcpu=mcpu).items() if outcome != "agrees"}

    assert not changed_by(rewrite(text, LOWER, mcpu=mcpu))
    miscompiled = changed_by(llvm.run_pass(text, LOWER, mcpu=mcpu))
    assert 0 < len(miscompiled) < 20
    agreement.assert_same_as_llc(text, LOWER, differing=miscompiled, mcpu=mcpu)


@pytest.mark.parametrize(("mcpu", "dynamic"), [("gfx1100", False), ("gfx1200", False), ("gfx1200", True)])
def test_chain_calls(mcpu, dynamic):
    flags = "i32 1, i32 inreg 32, i32 inreg -1, ptr @other" if dynamic else "i32 0"
    ir = f"""
        target triple = "amdgcn--amdpal"
        declare amdgpu_cs_chain void @other(i32 inreg, i32)
        define amdgpu_cs_chain void @f(ptr inreg %callee, i32 inreg %lanes, i32 %value) {{
          call void (ptr, i32, i32, i32, i32, ...) @llvm.amdgcn.cs.chain(ptr %callee, i32 %lanes, i32 inreg 1, i32 %value, {flags})
          unreachable
        }}"""
    same(llvm.compile_to(ir, f"-stop-before={LATE}", mcpu=mcpu), LATE, mcpu)


def test_jumps_to_the_next_block_and_several_returns_to_the_epilog():
    body = """
        bb.0:
          S_CBRANCH_SCC0 %bb.2, implicit $scc
          S_BRANCH %bb.1
        bb.1:
          SI_RETURN_TO_EPILOG $vgpr0
        bb.2:
          SI_RETURN_TO_EPILOG $vgpr1
    """
    same(function(body), LATE, "gfx900")


@llvm.needs_shared
@pytest.mark.parametrize("name", [PEEPHOLE, LOWER, LATE])
@pytest.mark.parametrize(
    ("file", "mcpu", "mattr"),
    [
        ("insert-skip-from-vcc", "fiji", ""),
        ("insert-skip-from-vcc", "gfx1010", ""),
        ("insert-skip-from-vcc", "gfx1100", ""),
        ("remove-short-exec-branches-special-instructions", "gfx1010", ""),
        ("set-gpr-idx-peephole", "gfx900", ""),
        ("insert-skips-gfx10", "gfx1030", ""),
        ("insert-skips-gws", "gfx900", ""),
        ("insert-skips-ignored-insts", "gfx1010", ""),
        ("si-lower-control-flow", "", ""),
        ("lower-control-flow-other-terminators", "fiji", ""),
        ("early-term", "gfx900", ""),
        ("early-term", "gfx1010", "+wavefrontsize64"),
        ("early-term", "gfx1100", "+wavefrontsize64"),
    ],
)
def test_llvms_own_inputs(file, mcpu, mattr, name):
    """In two functions llc leaves a wrong successor list. Normalizing first gives both sides one register numbering."""
    text = (llvm.SHARED / f"{file}.mir").read_text()
    llvm.normalized(rewrite(text, name, mcpu=mcpu, mattr=mattr), mcpu=mcpu, mattr=mattr)
    differing = {"simple_cbranch_execz", *["and_execz_mov_exec_vccz"] * (mcpu == "fiji")} if name == PEEPHOLE else ()
    agreement.assert_same_as_llc(llvm.normalized(text, mcpu=mcpu, mattr=mattr), name, differing, mcpu=mcpu, mattr=mattr)
