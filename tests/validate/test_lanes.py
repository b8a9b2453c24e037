"""The masks of si-annotate-control-flow, right and wrong, each worked out by hand."""

import pytest

from helpers import outcomes

PLAIN = """
define void @f(i1 %c, i32 %n, ptr %p) {
if:
  br i1 %c, label %then, label %flow
then:
  store volatile i32 1, ptr %p
  br label %flow
flow:
  %skipped = phi i1 [ true, %if ], [ false, %then ]
  br i1 %skipped, label %else, label %join
else:
  store volatile i32 2, ptr %p
  br label %join
join:
  store volatile i32 3, ptr %p
  br label %loop
loop:
  %i = phi i32 [ 0, %join ], [ %next, %loop ]
  store volatile i32 %i, ptr %p
  %next = add i32 %i, 1
  %last = icmp uge i32 %next, %n
  br i1 %last, label %exit, label %loop
exit:
  ret void
}
"""

END_IF = "  call void @llvm.amdgcn.end.cf.i64(i64 %others)\n"
END_LOOP = "  call void @llvm.amdgcn.end.cf.i64(i64 %left)\n"
ANNOTATED = f"""
define void @f(i1 %c, i32 %n, ptr %p) {{
if:
  %first = call {{ i1, i64 }} @llvm.amdgcn.if.i64(i1 %c)
  %any = extractvalue {{ i1, i64 }} %first, 0
  %waiting = extractvalue {{ i1, i64 }} %first, 1
  br i1 %any, label %then, label %flow
then:
  store volatile i32 1, ptr %p
  br label %flow
flow:
  %second = call {{ i1, i64 }} @llvm.amdgcn.else.i64.i64(i64 %waiting)
  %some = extractvalue {{ i1, i64 }} %second, 0
  %others = extractvalue {{ i1, i64 }} %second, 1
  br i1 %some, label %else, label %join
else:
  store volatile i32 2, ptr %p
  br label %join
join:
{END_IF}  store volatile i32 3, ptr %p
  br label %loop
loop:
  %broken = phi i64 [ 0, %join ], [ %left, %loop ]
  %i = phi i32 [ 0, %join ], [ %next, %loop ]
  store volatile i32 %i, ptr %p
  %next = add i32 %i, 1
  %last = icmp uge i32 %next, %n
  %left = call i64 @llvm.amdgcn.if.break.i64(i1 %last, i64 %broken)
  %done = call i1 @llvm.amdgcn.loop.i64(i64 %left)
  br i1 %done, label %exit, label %loop
exit:
{END_LOOP}  ret void
}}
"""

CASES = {
    "right": (ANNOTATED, "agrees"),
    "restored_twice": (ANNOTATED.replace(END_IF, 2 * END_IF), "agrees"),
    "not_restored": (ANNOTATED.replace(END_IF, ""), "differs"),
    "restored_early": (ANNOTATED.replace("\nelse:\n", f"\nelse:\n{END_IF}"), "differs"),
    "restored_late": (ANNOTATED.replace(END_IF, "").replace("i32 3, ptr %p\n", f"i32 3, ptr %p\n{END_IF}"), "differs"),
    "restored_by_the_mask_of_the_if": (ANNOTATED.replace("(i64 %others)", "(i64 %waiting)"), "differs"),
    "earlier_breaks_lost": (ANNOTATED.replace("[ %left, %loop ]", "[ 0, %loop ]"), "differs"),
    "loop_not_restored": (ANNOTATED.replace(END_LOOP, ""), "differs"),
    "kernel_ends_without_restore": (ANNOTATED.replace(END_LOOP, ""), "agrees"),
}


def module(texts):
    named = (text.replace("@f(", f"@{name}(") for name, text in texts.items())
    return "".join(named).replace("void @kernel", "amdgpu_kernel void @kernel")


@pytest.fixture(scope="module")
def found():
    return outcomes(module(dict.fromkeys(CASES, PLAIN)), module({name: case[0] for name, case in CASES.items()}), 0.25)


@pytest.mark.parametrize("name", CASES)
def test_a_mask(found, name):
    assert found[name] == CASES[name][1]
