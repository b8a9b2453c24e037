"""The claims about real kernels. Run with `make test-corpus`."""

from pathlib import Path

import mirlog

import agreement
import faults
import llvm
from helpers import checker, pipeline, rewrite

REBUILD = Path(__file__).parents[1] / "support" / "rebuild.dl"


def test_a_pass_without_actions_changes_no_byte(any_mir, tmp_path_factory):
    rules = tmp_path_factory.getbasetemp() / "idle.dl"
    rules.write_text('erase(I) :- opcode(I, "NO_SUCH_OPCODE").')
    assert pipeline(rules).run(mirlog.read(any_mir)).module.text().encode() == any_mir.read_bytes()


def test_rebuilding_each_instruction_from_its_pattern_changes_no_byte(any_mir):
    text = any_mir.read_text()
    result = pipeline(REBUILD).run(mirlog.read(any_mir))
    assert result.firings.total() > text.count("S_ENDPGM")
    assert result.module.text() == text


def test_dominators_and_loops_equal_llcs(any_mir):
    agreement.assert_same_cfg_analyses(any_mir.read_text())


def test_the_same_skips_go_as_in_llc(pre_emit):
    ours, theirs = agreement.removed_skips(pre_emit.read_text(), mcpu="")
    assert ours == theirs


def test_pre_emit_peephole_equals_llcs(pre_emit):
    agreement.assert_same_as_llc(pre_emit.read_text(), "si-pre-emit-peephole", mcpu="")


def test_late_branch_lowering_equals_llcs(pre_emit):
    agreement.assert_same_as_llc(pre_emit.read_text(), "si-late-branch-lowering", mcpu="")


def test_lower_control_flow_equals_llcs(pre_lower_cf):
    agreement.assert_same_as_llc(pre_lower_cf.read_text(), "si-lower-control-flow", mcpu="")


def test_dead_mi_elimination_equals_llcs(pre_dead_code):
    agreement.assert_same_as_llc(pre_dead_code.read_text(), "dead-mi-elimination", mcpu="")


def test_optimize_exec_masking_equals_llcs(pre_exec_masking):
    # In this file llc keeps a kill flag on a pair of SGPRs, of which a packed instruction then reads the unset half.
    ignored = "killed " if pre_exec_masking.name == "opencv-polynomialExpansion.gfx90a.mir" else ""
    agreement.assert_same_as_llc(pre_exec_masking.read_text(), "si-optimize-exec-masking", ignored=ignored, mcpu="")


def test_shrink_instructions_equals_llcs(pre_shrink):
    repeated_exec = r"(?<=, implicit \$exec), implicit \$exec$"
    agreement.assert_same_as_llc(pre_shrink.read_text(), "si-shrink-instructions", ignored=repeated_exec, mcpu="")


def test_sink_end_cf_gives_code_that_verifies_and_compiles(pre_lower_cf, tmp_path):
    text = pre_lower_cf.read_text()
    sunk = rewrite(text, "sink-end-cf", mcpu="")
    assert sunk.count("SI_END_CF") < text.count("SI_END_CF") or "SI_IF " not in text
    llvm.normalized(sunk)
    if len(text) < 1_000_000:
        llvm.llc(sunk, "-x=mir", "-start-before=phi-node-elimination", "-filetype=obj", "-o", tmp_path / "a.o")


def test_the_checks_find_nothing(any_mir):
    assert checker().run(mirlog.read(any_mir)) == []


def test_the_checks_find_planted_faults(pre_emit):
    for plant in faults.ALL:
        if planted := plant(pre_emit.read_text()):
            rule = f"[{plant.__name__.replace('_', '-')}]"
            assert any(found.message.endswith(rule) for found in checker().run(mirlog.parse(planted))), rule
