import functools
import random

import pytest

import mirlog

import faults
import generators
import llvm
from helpers import checker, function, pipeline


def rules_of(text):
    return {found.message.rpartition("[")[2][:-1] for found in checker().run(mirlog.parse(text, mcpu="gfx900"))}


@functools.cache
def compiled(stop):
    return llvm.compile_to(generators.shaders(random.Random(7), 30), f"-stop-before={stop}", mcpu="gfx900")


@pytest.mark.parametrize(
    "stop", ["si-lower-control-flow", "si-late-branch-lowering", "si-pre-emit-peephole", "branch-relaxation"]
)
def test_llcs_own_output_is_clean(stop):
    assert rules_of(compiled(stop)) == set()


@pytest.mark.parametrize("plant", faults.ALL)
def test_a_planted_fault_is_found(plant):
    assert plant.__name__.replace("_", "-") in rules_of(plant(compiled("si-pre-emit-peephole")))


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        (
            "SI_END_CF $sgpr0_sgpr1, implicit-def $exec, implicit-def $scc, implicit $exec\n  S_ENDPGM 0, implicit $scc",
            "scc-clobber",
        ),
        ("$sgpr30_sgpr31 = SI_CALL $sgpr4_sgpr5, 0, csr_amdgpu\n  S_ENDPGM 0, implicit $scc", "scc-clobber"),
        (
            "$exec = S_MOV_B64_term $sgpr0_sgpr1\nbb.1:\nbb.2:\n  SI_KILL_I1_TERMINATOR 0, 0, implicit-def $exec, implicit $exec",
            "exposed-without-skip",
        ),
        ("successors:\n  S_BRANCH %bb.1\nbb.1:", "successors"),
        ("successors: %bb.2\n  S_CBRANCH_SCC0 %bb.2, implicit $scc\nbb.1:\nbb.2:", "successors"),
    ],
)
def test_other_forms_of_the_faults(body, rule):
    assert rules_of(function(f"bb.0:\n  {body}")) == {rule}


def test_the_fix_repairs_a_real_shader():
    result = pipeline("fix-block-prologue").run(mirlog.parse(faults.block_prologue(compiled("si-pre-emit-peephole"))))
    assert rules_of(llvm.normalized(result.module.text())) == set()
