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


def test_code_ahead_of_an_optimized_else_is_found():
    body = """
        bb.0:
          successors: %bb.1, %bb.2
          S_CBRANCH_EXECZ %bb.2, implicit $exec
        bb.1:
        bb.2:
          $vgpr7 = COPY $vgpr3, implicit $exec
          $sgpr0_sgpr1 = S_ANDN2_SAVEEXEC_B64 $sgpr0_sgpr1, implicit-def $exec, implicit-def $scc, implicit $exec
    """
    for mcpu in ("gfx942", ""):
        (found,) = checker("block-prologue").run(mirlog.parse(function(body), mcpu=mcpu))
        assert "COPY" in found.span.text


ENTER = "$sgpr0_sgpr1 = S_AND_SAVEEXEC_B64 $vcc, implicit-def $exec, implicit-def $scc, implicit $exec"
PICK = "$sgpr0_sgpr1 = S_AND_B64 $exec, $vcc, implicit-def $scc\n  $exec = S_MOV_B64_term $sgpr0_sgpr1"
RESTORE = "$exec = S_OR_B64 $exec, $sgpr0_sgpr1, implicit-def $scc"


@pytest.mark.parametrize(
    ("body", "rules"),
    [
        (f"{ENTER}\nbb.1:\n  S_NOP 0\nbb.2:\n  S_ENDPGM 0", set()),
        (f"{ENTER}\nbb.1:\n  S_ENDPGM 0\nbb.2:\n  {RESTORE}\n  S_ENDPGM 0", {"exposed-without-skip"}),
        (f"{PICK}\nbb.1:\n  S_SENDMSG 1, implicit $exec, implicit $m0", {"exposed-without-skip"}),
    ],
    ids=["the join ends the program", "the region does", "an if that is not optimized"],
)
def test_regions_without_a_skip(body, rules):
    assert rules_of(function(f"bb.0:\n  {body}")) == rules


UNUSUAL = """
define float @waterfall(ptr addrspace(8) %table, i32 %at) {
  %v = call float @llvm.amdgcn.raw.ptr.buffer.load.f32(ptr addrspace(8) %table, i32 %at, i32 0, i32 0)
  ret float %v
}

define void @base_pointer(i32 %v) {
  %buf = alloca i32, align 128, addrspace(5)
  store volatile i32 %v, ptr addrspace(5) %buf
  ret void
}

define amdgpu_gs void @discard(float %x) {
  %keep = fcmp ogt float %x, 0.0
  call void @llvm.amdgcn.kill(i1 %keep)
  call void @llvm.amdgcn.s.sendmsg(i32 3, i32 0)
  ret void
}

define void @whole_wave_spill() {
  call void asm sideeffect "", "~{s40}"()
  ret void
}
"""


@pytest.mark.parametrize("stop", ["si-lower-control-flow", "prologepilog", "si-pre-emit-peephole"])
@pytest.mark.parametrize("option", ["-O0", "-O2", "-global-isel"])
def test_other_writes_of_exec_and_prologues_are_clean(option, stop):
    text = 'target triple = "amdgcn--amdpal"\n' + UNUSUAL
    assert rules_of(llvm.llc(text, option, f"-stop-after={stop}", "-o", "-", mcpu="gfx900").stdout) == set()


@pytest.mark.parametrize(
    ("register", "mattr", "findings"), [("$x18", "", 0), ("$x20", "+reserve-x20", 0), ("$x20", "", 1)]
)
def test_a_reserved_register_needs_no_definition(register, mattr, findings):
    text = function(f"bb.0:\n  $x0 = COPY {register}", fields="tracksRegLiveness: true\n")
    assert len(checker().run(mirlog.parse(text, mtriple="aarch64", mattr=mattr))) == findings


@pytest.mark.parametrize("triple", ["x86_64-pc-windows-msvc", "riscv64"])
def test_other_targets_are_clean(triple):
    text = f"""target triple = "{triple}"
        define ptr @frame() {{
          %p = call ptr @llvm.frameaddress(i32 0)
          ret ptr %p
        }}
    """
    if "windows" in triple:
        text += """
            declare i32 @__CxxFrameHandler3(...)
            define void @catches() personality ptr @__CxxFrameHandler3 {
              invoke ptr @frame() to label %done unwind label %dispatch
            dispatch:
              %switch = catchswitch within none [label %catch] unwind to caller
            catch:
              %pad = catchpad within %switch [ptr null, i32 64, ptr null]
              catchret from %pad to label %done
            done:
              ret void
            }
        """
    assert checker().run(mirlog.parse(llvm.compile_to(text, "-stop-after=finalize-isel"))) == []
