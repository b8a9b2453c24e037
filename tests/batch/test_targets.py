"""MIR for targets other than AMDGPU, as llc prints it."""

import re

import pytest

import mirlog

import agreement
import llvm
from helpers import ask, checker, function, pipeline

PROGRAM = """
declare i32 @g(i32)
declare i32 @__gxx_personality_v0(...)

define i32 @f(ptr %p, i32 %n) "frame-pointer"="all" personality ptr @__gxx_personality_v0 {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %v = load volatile i32, ptr %p
  switch i32 %v, label %latch [ i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d  i32 4, label %exit ]
a:
  %x = invoke i32 @g(i32 %i) to label %latch unwind label %pad
b:
  store volatile i32 5, ptr %p
  br label %latch
c:
  call void asm sideeffect "", "r,~{memory}"(i32 %i)
  br label %d
d:
  store volatile i32 %i, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %exit
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  %selector = extractvalue { ptr, i32 } %caught, 1
  ret i32 %selector
exit:
  ret i32 %i
}
"""
TARGETS = ["x86_64", "aarch64", "riscv32", "riscv64"]


def stopped(architecture, point):
    return llvm.llc(f'target triple = "{architecture}-unknown-linux-gnu"\n{PROGRAM}', point, "-o", "-").stdout


@pytest.mark.parametrize("point", ["-stop-after=finalize-isel", "-stop-after=livedebugvalues"])
@pytest.mark.parametrize("architecture", TARGETS)
def test_it_round_trips_and_the_general_rules_agree_with_llc(architecture, point):
    module = mirlog.parse(text := stopped(architecture, point))
    assert module.text() == text
    agreement.assert_same_cfg_analyses(text)
    assert checker().run(module) == []
    assert len(ask(module, 'is(I, "return")')) == len(re.findall(r"(?m)^ +(?:RET|PseudoRET)", text))


@pytest.mark.parametrize("architecture", TARGETS)
def test_a_general_pass_builds_the_targets_own_branches(tmp_path_factory, architecture):
    rules = tmp_path_factory.getbasetemp() / "split.dl"
    rules.write_text("split_edge(From, To, new Block(From, To)) :- back_edge(From, To).")
    text = stopped(architecture, "-stop-after=finalize-isel")
    result = pipeline(rules).run(mirlog.parse(text)).module.text()
    assert len(llvm.blocks(llvm.normalized(result))) == len(llvm.blocks(text)) + 1


@pytest.mark.parametrize(
    ("architecture", "body", "whole", "apart"),
    [
        ("x86_64", "$al = COPY $bl", "$rax", "$ah"),
        ("aarch64", "$w0 = COPY $w1", "$x0", "$q0"),
        ("riscv64", "$f0_f = COPY $f1_f", "$f0_d", "$x0"),
    ],
)
def test_registers_overlap_as_on_the_target(architecture, body, whole, apart):
    module = mirlog.parse(function(f"bb.0:\n  {body}\n  KILL {whole}, {apart}"), mtriple=architecture)
    assert ask(module, 'opcode(_I, "COPY"), physical{reg: R}, writes(_I, R)') == {body.split()[0], whole}


def test_an_amdgpu_pass_says_what_it_cannot_work_on():
    with pytest.raises(mirlog.Error, match="these rules are for AMDGPU, but the function is for aarch64"):
        pipeline("si-pre-emit-peephole").run(mirlog.parse(stopped("aarch64", "-stop-after=finalize-isel")))
    with pytest.raises(mirlog.Error, match="these rules are for Machine IR"):
        pipeline("si-pre-emit-peephole").run(mirlog.parse("define void @f() {\n  ret void\n}\n", mcpu="gfx900"))
    text = function("bb.0:\n  S_ENDPGM 0") + function("bb.0:\n  S_ENDPGM 0", "g")
    (warning,) = pipeline("si-pre-emit-peephole").run(mirlog.parse(text)).reports
    assert (warning.severity, "--mcpu" in warning.message) == ("warning", True)
    assert pipeline("si-pre-emit-peephole").run(mirlog.parse(text, mcpu="gfx900")).reports == []
