"""Differences in MIR, each worked out by hand. LLVM 22's own miscompiles are in test_llvm.py."""

import pytest

import mirlog

from helpers import function

STORE = "GLOBAL_STORE_DWORD $vgpr0_vgpr1, {}, 0, 0, implicit $exec"
EFFECTS = "implicit-def dead $exec, implicit-def dead $scc, implicit $exec"
VALIDATOR = mirlog.Validator(effort=0.25)


def verdict(old, new, mcpu="gfx900", validator=VALIDATOR):
    modules = (mirlog.parse(function(body), "a.mir", mcpu=mcpu) for body in (old, new))
    [found] = validator.compare(*modules)
    return found


def straight(*lines):
    return "\n  ".join(["bb.0:", *lines, "S_ENDPGM 0"])


def guarded(inside, after=""):
    return f"""bb.0:
  V_CMP_LT_U32_e32 $vgpr2, $vgpr3, implicit-def $vcc, implicit $exec
  $sgpr0_sgpr1 = S_AND_SAVEEXEC_B64 $vcc, implicit-def $exec, implicit-def $scc, implicit $exec
  S_CBRANCH_EXECZ %bb.2, implicit $exec
bb.1:
  {inside}
bb.2:
  $exec = S_OR_B64 $exec, $sgpr0_sgpr1, implicit-def $scc
  {after}
  S_ENDPGM 0"""


def without_skip(body):
    return body.replace("  S_CBRANCH_EXECZ %bb.2, implicit $exec\n", "")


def test_an_if_that_runs_in_all_lanes_names_its_input_and_its_firing(tmp_path):
    rules = tmp_path / "wrong_lanes.dl"
    rules.write_text("set_opcode(I, `S_OR_SAVEEXEC_B64`) :- I ~ `S_AND_SAVEEXEC_B64`.")
    module = mirlog.parse(function(guarded(STORE.format("$vgpr2"))), "a.mir", mcpu="gfx900")
    [found] = VALIDATOR.run(mirlog.Pipeline(rules), module)
    assert found.outcome == "differs"
    assert found.reason.startswith("only the new version has GLOBAL_STORE_DWORD in the lanes")
    assert "S_AND_SAVEEXEC_B64" in found.changes[0]
    assert found.firings == [f'set_opcode(@f:bb.0:1, "S_OR_SAVEEXEC_B64")  [{rules}:1]']
    values = {name: int(value.split()[0], 0) for name, value in (line.split(" = ") for line in found.input)}
    assert values["exec"].bit_count() == 1
    assert not values["$vgpr2"] < values["$vgpr3"]


@pytest.mark.parametrize(
    ("inside", "after", "outcome"),
    [
        (STORE.format("$vgpr2"), "", "agrees"),
        ("S_WAITCNT 0", STORE.format("$vgpr2"), "agrees"),
        ("$vgpr4 = V_MOV_B32_e32 7, implicit $exec", STORE.format("$vgpr4"), "agrees"),
        ("$sgpr4 = S_MOV_B32 7", "S_NOP 0, implicit $sgpr4", "differs"),
        ("$vgpr4 = V_WRITELANE_B32 7, 0, $vgpr4", STORE.format("$vgpr4"), "differs"),
        ("S_SENDMSG 1, implicit $exec, implicit $m0", "", "differs"),
        ("S_BARRIER", "", "differs"),
        ("EXP_DONE 0, $vgpr0, $vgpr0, $vgpr0, $vgpr0, 1, 0, 15, implicit $exec", "", "differs"),
    ],
)
def test_removing_a_skip(inside, after, outcome):
    assert verdict(guarded(inside, after), without_skip(guarded(inside, after))).outcome == outcome


def test_what_the_old_version_leaves_undefined_may_change():
    old = guarded("$sgpr4 = S_MOV_B32 7", "S_NOP 0, implicit $sgpr4").replace("bb.0:", "bb.0:\n  $sgpr4 = IMPLICIT_DEF")
    assert verdict(old, without_skip(old)).outcome == "agrees"
    assert verdict(without_skip(old), old).outcome == "differs"


def test_an_undefined_high_half_does_not_hide_the_low_half_of_a_product():
    old = straight(
        "%0:vreg_64 = REG_SEQUENCE $vgpr4, %subreg.sub0, undef %9:vgpr_32, %subreg.sub1",
        "%1:vreg_64, %2:sreg_64 = V_MAD_U64_U32_e64 $vgpr2, $vgpr3, %0, 0, implicit $exec",
        STORE.format("%1.sub0"),
    )
    new = straight(
        "%0:vgpr_32 = V_MUL_LO_U32_e64 $vgpr2, $vgpr3, implicit $exec",
        "%1:vgpr_32 = V_ADD_U32_e32 %0, $vgpr4, implicit $exec",
        STORE.format("%1"),
    )
    assert verdict(old, new).outcome == "agrees"
    assert verdict(old, new.replace("V_ADD_U32", "V_SUB_U32")).outcome == "differs"


def test_a_compare_of_16_bits_ignores_the_high_half():
    old = straight("V_CMP_EQ_U16_e32 0, $vgpr2, implicit-def $vcc, implicit $exec", "S_NOP 0, implicit $vcc")
    wide = old.replace("U16", "U32")
    assert verdict(old, wide).outcome == "differs"
    masked = wide.replace("bb.0:", "bb.0:\n  $vgpr2 = V_AND_B32_e32 65535, $vgpr2, implicit $exec")
    assert verdict(old, masked).outcome == "agrees"


def test_an_opcode_without_a_model_is_one_function_in_both_encodings():
    old = straight("$vgpr2 = V_RCP_F32_e64 0, $vgpr3, 0, 0, implicit $mode, implicit $exec", STORE.format("$vgpr2"))
    short = old.replace("e64 0, $vgpr3, 0, 0", "e32 $vgpr3")
    assert verdict(old, short).outcome == "agrees"
    assert verdict(old.replace("e64 0,", "e64 1,"), short).outcome == "unknown"


def test_a_clobbered_scc():
    compare, select = "S_CMP_LT_U32 $sgpr0, $sgpr1, implicit-def $scc", "$sgpr2 = S_CSELECT_B32 1, 2, implicit $scc"
    old = straight(compare, "$sgpr3 = S_MOV_B32 0", select, "S_NOP 0, implicit $sgpr2, implicit $sgpr3")
    assert verdict(old, old.replace("S_MOV_B32 0", "S_XOR_B32 $sgpr0, $sgpr0, implicit-def $scc")).outcome == "differs"
    assert verdict(old, old.replace("S_MOV_B32 0", "S_MUL_I32 $sgpr0, 0")).outcome == "agrees"


@pytest.mark.parametrize(("mcpu", "outcome"), [("gfx900", "differs"), ("gfx1030", "agrees")])
def test_the_high_half_of_exec_counts_only_in_wave64(mcpu, outcome):
    old = straight(STORE.format("$vgpr2"))
    assert verdict(old, straight("$exec_hi = S_MOV_B32 0", STORE.format("$vgpr2")), mcpu).outcome == outcome


def test_sub_registers_and_other_names():
    pair = "%0:vreg_64 = REG_SEQUENCE $vgpr2, %subreg.sub0, $vgpr3, %subreg.sub1"
    old = straight(pair, "%1:vgpr_32 = COPY %0.sub1", STORE.format("%1"))
    assert verdict(old, straight("%7:vgpr_32 = COPY $vgpr3", STORE.format("%7"))).outcome == "agrees"
    assert verdict(old, straight(pair, STORE.format("%0.sub0"))).outcome == "differs"


def test_a_spill_keeps_only_the_active_lanes():
    save = "SI_SPILL_V32_SAVE $vgpr2, %stack.0, $sgpr32, 0, implicit $exec"
    restore = "$vgpr2 = SI_SPILL_V32_RESTORE %stack.0, $sgpr32, 0, implicit $exec"
    old = guarded("S_NOP 0", STORE.format("$vgpr2"))
    reloaded = guarded("S_NOP 0", f"{restore}\n  {STORE.format('$vgpr2')}")
    assert verdict(old, reloaded.replace("bb.0:", f"bb.0:\n  {save}")).outcome == "agrees"
    assert verdict(old, reloaded.replace("bb.2:", f"bb.2:\n  {save}")).outcome == "differs"


def test_a_lane_that_is_killed_does_not_come_back():
    old = f"""bb.0:
  %0:sreg_64 = V_CMP_LT_U32_e64 $vgpr2, $vgpr3, implicit $exec
  %1:sreg_64 = V_CMP_LT_U32_e64 $vgpr4, $vgpr3, implicit $exec
  %3:sreg_64 = COPY $exec
  %2:sreg_64 = SI_IF %0, %bb.2, {EFFECTS}
bb.1:
  SI_KILL_I1_TERMINATOR %1, 0, implicit-def $exec, implicit-def $vcc, implicit-def $scc, implicit $exec
bb.2:
  SI_END_CF %2, {EFFECTS}
  {STORE.format("$vgpr2")}
  S_ENDPGM 0"""
    assert verdict(old, old.replace("SI_END_CF %2", "SI_END_CF %3")).outcome == "differs"


def test_a_pseudo_branches_behind_the_other_terminators():
    old = f"""bb.0:
  %0:sreg_64 = SI_IF $sgpr0_sgpr1, %bb.2, {EFFECTS}
  %1:sreg_64 = S_MOV_B64_term %0
bb.1:
bb.2:
  SI_END_CF %1, {EFFECTS}
  {STORE.format("$vgpr2")}
  S_ENDPGM 0"""
    assert verdict(old.replace("SI_END_CF %1", "SI_END_CF %0"), old).outcome == "agrees"


def test_a_loop_that_no_longer_ends():
    loop = "bb.0:\n  $sgpr0 = S_MOV_B32 3\nbb.1:\n  $sgpr0 = {}, implicit-def $scc\n  S_CBRANCH_SCC1 %bb.1, implicit $scc\nbb.2:\n  S_ENDPGM 0"
    old = loop.format("S_LSHR_B32 $sgpr0, 1")
    assert verdict(old, loop.format("S_LSHR_B32 $sgpr0, 0")).reason.endswith("the new one loops for ever")
    assert (
        verdict(
            old,
            loop.format("S_ABS_I32 $sgpr0").replace(
                "bb.1:", "bb.1:\n  $sgpr0 = S_ADD_I32 $sgpr0, 1, implicit-def $scc"
            ),
        ).outcome
        == "unknown"
    )


def test_a_change_that_rests_on_an_opcode_without_a_model_is_unknown(tmp_path):
    old = straight("$vgpr2 = V_BCNT_U32_B32_e64 $vgpr2, 0, implicit $exec", STORE.format("$vgpr2"))
    new = old.replace("$vgpr2, 0, implicit", "$vgpr3, 0, implicit", 1)
    found = verdict(old, new)
    assert (found.outcome, "V_BCNT_U32_B32_e64" in found.reason) == ("unknown", True)

    (tmp_path / "model.dl").write_text(
        'does(I, $Set($Operand(0), $Binary("add", 32, $Unary("ctpop", 32, $Operand(1)), $Operand(2)))) :-'
        " I ~ `V_BCNT_U32_B32_e64`."
    )
    assert verdict(old, new, validator=mirlog.Validator(tmp_path / "model.dl")).outcome == "differs"


def test_a_change_that_no_run_reaches_is_unknown():
    old = "bb.0:\n  S_BRANCH %bb.2\nbb.1:\n  $sgpr0 = S_MOV_B32 1\nbb.2:\n  S_ENDPGM 0, implicit $sgpr0"
    found = verdict(old, old.replace("B32 1", "B32 2"))
    assert (found.outcome, found.reached, found.changed) == ("unknown", 0, 2)
    assert found.reason.endswith("runs reached the change")


def test_another_target_is_unknown():
    old, new = (mirlog.parse(function(f"bb.0:\n  $eax = MOV32ri {n}"), "a.mir", mtriple="x86_64") for n in (1, 2))
    [found] = VALIDATOR.compare(old, new)
    assert (found.outcome, found.reason) == ("unknown", "there is no model of x86_64")


def test_the_same_seed_gives_the_same_verdict():
    old = straight("$vgpr2 = V_ADD_U32_e32 $vgpr2, $vgpr3, implicit $exec", STORE.format("$vgpr2"))
    found = [verdict(old, old.replace("V_ADD_U32", "V_XOR_B32"), validator=mirlog.Validator(seed=n)) for n in (1, 1, 2)]
    assert found[0] == found[1] != found[2]
