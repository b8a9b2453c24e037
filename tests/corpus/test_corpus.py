"""The claims about real kernels. Run with `make test-corpus`."""

import agreement
from helpers import pipeline

import mirlog


def test_a_pass_without_actions_changes_no_byte(any_mir, tmp_path_factory):
    rules = tmp_path_factory.getbasetemp() / "idle.dl"
    rules.write_text('erase(I) :- opcode(I, "NO_SUCH_OPCODE").')
    assert pipeline(rules).run(mirlog.read(any_mir)).module.text().encode() == any_mir.read_bytes()


def test_dominators_and_loops_equal_llcs(any_mir):
    agreement.assert_same_cfg_analyses(any_mir.read_text())


def test_the_same_skips_go_as_in_llc(pre_emit, record_property):
    ours, theirs = agreement.removed_skips(pre_emit.read_text(), mcpu="")
    record_property("removed", len(ours))
    assert ours == theirs


def test_pre_emit_peephole_equals_llcs(pre_emit):
    agreement.assert_same_as_llc(pre_emit.read_text(), "si-pre-emit-peephole", mcpu="")


def test_late_branch_lowering_equals_llcs(pre_emit):
    agreement.assert_same_as_llc(pre_emit.read_text(), "si-late-branch-lowering", mcpu="")


def test_lower_control_flow_equals_llcs(pre_lower_cf):
    agreement.assert_same_as_llc(pre_lower_cf.read_text(), "si-lower-control-flow", mcpu="")
