"""A random action on a real function is refused, or else gives code that LLVM's verifier accepts.

MIRLOG_RANDOM_EDITS sets how many are tried for each target and stage.
"""

import os
from itertools import islice

import pytest

import mirlog

import llvm
from random_edits import RULES, choices

COUNT = int(os.environ.get("MIRLOG_RANDOM_EDITS", "10"))
TRIPLES = ["amdgcn-amd-amdhsa", "x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu", "riscv64-unknown-linux-gnu"]
STAGES = ["ll", "finalize-isel", "postrapseudos"]

SOURCE = """
declare i32 @visit(i32)
define i32 @sum(ptr %table, i32 %count, i64 %bias) {
entry:
  %any = icmp sgt i32 %count, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %total = phi i32 [ 1, %entry ], [ %merged, %latch ]
  %at = getelementptr i64, ptr %table, i32 %i
  %item = load i64, ptr %at
  %wide = add i64 %item, %bias
  store i64 %wide, ptr %at
  %low = trunc i64 %wide to i32
  %large = icmp ugt i32 %low, 100
  br i1 %large, label %call, label %latch
call:
  %visited = call i32 @visit(i32 %low)
  br label %latch
latch:
  %step = phi i32 [ %visited, %call ], [ %low, %loop ]
  %merged = mul i32 %total, %step
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  %result = phi i32 [ 0, %entry ], [ %merged, %latch ]
  ret i32 %result
}
"""


def compiled(triple, stage):
    source, mcpu = f'target triple = "{triple}"\n{SOURCE}', "gfx900" if triple.startswith("amdgcn") else ""
    return source if stage == "ll" else llvm.compile_to(source, f"-stop-after={stage}", mcpu=mcpu), mcpu


def complaint(text, stage, mcpu):
    """What LLVM has against some code, if anything."""
    if stage == "ll":
        done = llvm.tool("opt-22", "-passes=verify", "-disable-output", text=text, check=False)
    else:
        options = "-x=mir", "-run-pass=none", "-disable-symbolication", "-o", os.devnull
        done = llvm.llc(text, *options, mcpu=mcpu, check=False)
    return done.stderr if done.returncode else ""


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("triple", TRIPLES)
def test_an_edit_is_refused_or_verifies(triple, stage):
    text, mcpu = compiled(triple, stage)
    module, pipeline = mirlog.parse(text, mcpu=mcpu), mirlog.Pipeline(RULES)
    for choice in islice(choices(triple + stage, "ll" if stage == "ll" else "mir"), COUNT):
        try:
            result = pipeline.run(module, facts={"choice": [(0, *choice)]})
        except mirlog.Error:
            continue
        assert not (result.changed and complaint(result.module.text(), stage, mcpu)), choice
