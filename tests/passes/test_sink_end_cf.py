import random

import pytest

import generators
import llvm
from helpers import function, outcomes, rewrite
from structured import Structured

TRACKED = "tracksRegLiveness: true\n"
EFFECTS = "implicit-def dead $exec, implicit-def dead $scc, implicit $exec"


def verdicts(old, new, mcpu, effort=0.03):
    """llc lowers both sides, so the pseudos and the PHIs mean what they mean to LLVM."""
    lowered = (llvm.run_pass(text, "phi-node-elimination,si-lower-control-flow", mcpu=mcpu) for text in (old, new))
    return set(outcomes(*lowered, effort, mcpu=mcpu).values())


@pytest.mark.parametrize("with_phis", [True, False])
@pytest.mark.parametrize(("mcpu", "lanes"), [("gfx900", 64), ("gfx1030", 32)])
def test_every_instruction_keeps_its_lanes_and_values(mcpu, lanes, with_phis):
    rng = random.Random(lanes + with_phis)
    text = "".join(function(Structured(rng, lanes).text(), f"f{n}", TRACKED) for n in range(40))
    text = llvm.run_pass(text, "none" if with_phis else "phi-node-elimination", mcpu=mcpu)
    sunk = rewrite(text, "sink-end-cf", mcpu=mcpu)
    assert sunk.count("SI_END_CF") == text.count("SI_LOOP") < text.count("SI_END_CF") / 2
    assert verdicts(text, sunk, mcpu) == {"agrees"}


def test_a_missing_restore_would_be_noticed():
    text = function(Structured(random.Random(3), 64).text(), fields=TRACKED)
    broken = "\n".join(line for line in rewrite(text, "sink-end-cf").split("\n") if "S_OR_B64_term" not in line)
    assert verdicts(text, broken, "gfx900", effort=1) == {"differs"}


def sunk(region):
    start = f"bb.0:\n  liveins: $sgpr0_sgpr1, $vgpr0\n  %0:sreg_64 = COPY $sgpr0_sgpr1\n  %1:sreg_64 = SI_IF %0, %bb.3, {EFFECTS}\n"
    end = f"bb.3:\n  liveins: $vgpr0\n  SI_END_CF %1, {EFFECTS}\n  S_ENDPGM 0, implicit $vgpr0"
    text = rewrite(
        function(start + region.replace(":\n", ":\n  liveins: $vgpr0\n") + end, fields=TRACKED), "sink-end-cf"
    )
    llvm.normalized(text, mcpu="gfx900")
    return {name[3:]: [line for line in lines if "successors" not in line] for name, lines in llvm.blocks(text).items()}


RESTORE = "$exec = S_OR_B64_term $exec, %1, implicit-def dead $scc"
LIVE, COMPARE = "liveins: $vgpr0", "S_CMP_EQ_U32 0, 1, implicit-def $scc"


def test_a_uniform_if_in_the_region_closes_its_early_edge_in_a_new_block():
    blocks = sunk(f"bb.1:\n  {COMPARE}\n  S_CBRANCH_SCC1 %bb.3, implicit $scc\nbb.2:\n  S_NOP 0\n")
    assert blocks["bb.0"][-1] == "S_CBRANCH_SCC0 %bb.3, implicit $scc"
    assert blocks["bb.1"] == [LIVE, COMPARE, "S_CBRANCH_SCC1 %bb.4, implicit $scc"]
    assert blocks["bb.2"] == [LIVE, "S_NOP 0", RESTORE, "S_BRANCH %bb.3"]
    assert blocks["bb.4"] == [LIVE, RESTORE]
    assert blocks["bb.3"] == [LIVE, "S_ENDPGM 0, implicit $vgpr0"]


def test_a_self_loop_gets_a_block_on_its_exit_edge():
    blocks = sunk(f"bb.2:\n  {COMPARE}\n  S_CBRANCH_SCC1 %bb.2, implicit $scc\n")
    assert list(blocks) == ["bb.0", "bb.2", "bb.4", "bb.3"]
    assert blocks["bb.4"] == [LIVE, RESTORE]


@pytest.mark.parametrize(
    ("stop", "resume"), [("si-lower-control-flow", "phi-node-elimination"), ("livevars", "livevars")]
)
def test_real_shaders_compile_to_an_object(stop, resume, tmp_path):
    text = llvm.compile_to(generators.shaders(random.Random(1), 25), f"-stop-before={stop}", mcpu="gfx900")
    result = rewrite(text, "sink-end-cf")
    assert result.count("SI_END_CF") < text.count("SI_END_CF")
    llvm.llc(result, "-x=mir", f"-start-before={resume}", "-filetype=obj", "-o", tmp_path / "a.o", mcpu="gfx900")
    assert (tmp_path / "a.o").read_bytes().startswith(b"\x7fELF")
