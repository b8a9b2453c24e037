"""Each case of docs/amdgpu.md in which llc 22 is wrong: what llc does, and what mirlog does instead."""

import pytest

import llvm
from helpers import function, rewrite

PEEPHOLE, LOWER = "si-pre-emit-peephole", "si-lower-control-flow"
TAIL = "bb.1:\n  S_NOP 1\nbb.2:\n  S_ENDPGM 0"


def both(lines, name=PEEPHOLE, tail=TAIL, mcpu="gfx900", fields=""):
    """The first block after llc and after mirlog. mirlog's output must be valid."""
    text = function("\n  ".join(["bb.0:", *lines]) + "\n" + tail, fields=fields)
    ours = llvm.normalized(rewrite(text, name, mcpu=mcpu), mcpu=mcpu)
    return ("\n".join(llvm.blocks(out)["@f:bb.0"]) for out in (llvm.run_pass(text, name, mcpu=mcpu), ours))


def test_an_and_whose_scc_is_read_stays():
    lines = [
        "V_CMP_EQ_U32_e32 0, $vgpr0, implicit-def $vcc, implicit $exec",
        "$vcc = S_AND_B64 $exec, $vcc, implicit-def $scc",
    ]
    branch = "S_CBRANCH_VCCZ %bb.2, implicit $vcc"
    theirs, ours = both([*lines, "$sgpr0 = S_CSELECT_B32 1, 0, implicit $scc", branch])
    assert "S_AND_B64" not in theirs
    assert "S_AND_B64" in ours
    theirs, ours = both([*lines, branch])
    assert ours == theirs


@pytest.mark.parametrize("member", ["S_WAITCNT 0", "$sgpr0 = V_READFIRSTLANE_B32 $vgpr0, implicit $exec"])
def test_a_bundle_does_not_hide_its_members(member):
    region = f"bb.1:\n  BUNDLE {{\n    S_NOP 0\n    {member}\n  }}\nbb.2:\n  S_ENDPGM 0"
    theirs, ours = both(["S_CBRANCH_EXECZ %bb.2, implicit $exec"], tail=region)
    assert "EXECZ" not in theirs
    assert "EXECZ" in ours


@pytest.mark.parametrize(
    "lines",
    [
        ["S_CBRANCH_EXECZ %bb.1, implicit $exec"],
        ["$vcc = S_AND_B64 $exec, 0, implicit-def dead $scc", "S_CBRANCH_VCCZ %bb.1, implicit killed $vcc"],
        ["$vcc = S_AND_B64 $exec, 0, implicit-def dead $scc", "S_CBRANCH_VCCNZ %bb.1, implicit killed $vcc"],
    ],
)
def test_an_edge_that_is_still_taken_stays(lines):
    theirs, ours = both(lines)
    assert "successors: %bb.1" not in theirs
    assert "successors: %bb.1(0x80000000)" in ours


@pytest.mark.parametrize(
    ("value", "operation", "taken"), [(0, "AND", True), (-1, "AND", False), (0, "ANDN2", True), (-1, "ANDN2", True)]
)
def test_a_constant_exec_decides_the_branch_and_its_edges(value, operation, taken):
    lines = [f"$exec = S_MOV_B64 {value}", f"$vcc = S_{operation}_B64 $exec, $exec, implicit-def dead $scc"]
    theirs, ours = both([*lines, "S_CBRANCH_VCCZ %bb.2, implicit killed $vcc"])
    assert theirs.split("\n") == ["successors: %bb.2(0x40000000), %bb.1(0x40000000)", lines[0]]
    assert ours.split("\n") == [f"successors: %bb.{1 + taken}(0x80000000)", lines[0], *["S_BRANCH %bb.2"] * taken]


def test_a_wider_move_is_not_absorbed():
    lines = ["$sgpr0_sgpr1 = S_MOV_B64 -1", "$vcc_lo = S_AND_B32 $exec_lo, killed $sgpr0, implicit-def dead $scc"]
    theirs, ours = both(
        [*lines, "$sgpr2 = S_MOV_B32 $sgpr1", "S_CBRANCH_VCCZ %bb.2, implicit killed $vcc"], mcpu="gfx1030"
    )
    assert lines[0] not in theirs
    assert lines[0] in ours


def mfma_then(sources):
    result = "$vgpr0_vgpr1_vgpr2_vgpr3"
    effects = "implicit $mode, implicit $exec"
    mfma = f"{result} = V_MFMA_F32_16X16X16F16_vgprcd_e64 $vgpr8_vgpr9, $vgpr8_vgpr9, {result}, 0, 0, 0, {effects}"
    return both([mfma, f"$vgpr10_vgpr11 = V_PK_ADD_F32 {sources}, 0, 0, 0, 0, 0, {effects}"], mcpu="gfx942")


def test_unpacking_keeps_undef():
    theirs, ours = mfma_then("8, undef $vgpr12_vgpr13, 8, $vgpr14_vgpr15")
    assert theirs.count("V_ADD_F32_e64 0, $vgpr1") == 2
    assert ours.count("V_ADD_F32_e64 0, undef $vgpr1") == 2


def test_unpacking_kills_nothing_that_the_high_half_reads():
    theirs, ours = mfma_then("8, killed $vgpr12_vgpr13, 4, $vgpr12_vgpr13")
    assert "$vgpr10 = V_ADD_F32_e64 0, killed $vgpr12" in theirs
    assert "$vgpr10 = V_ADD_F32_e64 0, $vgpr12" in ours
    assert "$vgpr11 = V_ADD_F32_e64 0, killed $vgpr13, 0, $vgpr12" in ours


def masks(*lines):
    start = [
        "%0:sreg_64 = COPY $sgpr0_sgpr1",
        "%1:sreg_64 = COPY $sgpr2_sgpr3",
        "%2:sreg_64 = SI_IF_BREAK %0, %1, implicit-def $scc",
    ]
    return both([*start, "S_NOP 0", *lines], LOWER, tail="bb.1:\n  S_ENDPGM 0")


def test_combining_masks_loses_no_operand():
    theirs, ours = masks(
        "%3:sreg_64 = S_AND_B64 %0, $exec, implicit-def dead $scc",
        "%4:sreg_64 = S_AND_B64 %3, $exec, implicit-def dead $scc",
    )
    assert "= S_AND_B64 $exec, $exec," in theirs
    assert "= S_AND_B64 $exec, %0, implicit-def dead $scc" in ours


def test_combining_masks_reads_no_register_that_has_changed():
    inner, outer = (f"%{n}:sreg_64 = S_AND_B64 $exec, %{m}, implicit-def dead $scc" for n, m in [(3, 0), (4, 3)])
    theirs, ours = masks(inner, "%0:sreg_64 = S_MOV_B64 0", outer)
    assert theirs.count("S_AND_B64") == 2
    assert ours.count("S_AND_B64") == 3


def test_combining_masks_keeps_a_definition_whose_scc_is_read():
    lines = ["%3:sreg_64 = S_AND_B64 $exec, killed %1, implicit-def $scc", "$sgpr9 = S_CSELECT_B32 1, 0, implicit $scc"]
    theirs, ours = masks(*lines, "%4:sreg_64 = S_AND_B64 $exec, %3, implicit-def dead $scc")
    assert theirs.count("S_AND_B64") == 2
    assert ours.count("S_AND_B64") == 3
    assert ours.count("killed %1") == 1
