"""The examples for LLVM IR, and the passes `dce` and `globaldce` against opt."""

import re
from pathlib import Path

import pytest

import mirlog

import llvm
import opt
from ll_agreement import rewritten

EXAMPLES = Path(__file__).parents[2] / "examples"

DEAD = """$group = comdat any
$unused = comdat any
@llvm.used = appending global [1 x ptr] [ptr @kept]
@kept = internal global ptr @in_table
@grouped = linkonce_odr global i32 0, comdat($group)
@lost = internal global ptr @only_in_lost
@lost_alias = internal alias void (), ptr @in_table
declare void @never()
declare i32 @llvm.ctpop.i32(i32)
declare void @llvm.assume(i1)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
define internal void @in_table() { ret void }
define linkonce_odr void @only_in_lost() comdat($unused) { call void @only_in_lost() ret void }
define linkonce_odr void @called() comdat($group) { ret void }
define i32 @main(i32 %x, ptr %p, i1 %c) {
entry:
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @llvm.assume(i1 true)
  call void @llvm.assume(i1 %c)
  %a = load i32, ptr %p
  %b = call i32 @llvm.ctpop.i32(i32 %a)
  %v = load volatile i32, ptr %p
  %start = add i32 %x, 1
  call void @called()
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %after = mul i32 %next, 3
  br i1 %c, label %loop, label %exit
exit:
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret i32 0
}
"""


@pytest.mark.parametrize("name", ["dce", "globaldce"])
def test_equal_to_opt(name):
    expected = opt.run(DEAD, name)
    assert expected != opt.run(DEAD, "verify")
    assert opt.run(rewritten(DEAD, name), "verify") == expected


@pytest.mark.parametrize("name", ["dce", "globaldce", EXAMPLES / "promote_allocas.dl", EXAMPLES / "count_calls.dl"])
def test_debug_information_changes_no_code(name):
    def code(text):
        return opt.run(rewritten(text, name), "verify", "-strip-debug", "-strip-named-metadata")

    plain = opt.run(DEAD.replace("call void @llvm.lifetime", "; "), "verify")
    assert code(opt.run(plain, "debugify")) == code(plain)


FOLDS = [
    ("%r = add T 0, %x", "ret T %x"),
    ("%r = sdiv T %x, 1", "ret T %x"),
    ("%r = or T %x, %x", "ret T %x"),
    ("%r = xor T %x, %x", "ret T 0"),
    ("%s = add T %y, %x; %r = sub T %s, %y", "ret T %x"),
    ("%s = xor T %x, -1; %r = xor T 255, %s", "ret T %x"),
    ("%s = or T %y, %x; %r = and T %s, %x", "ret T %x"),
    ("%r = select i1 %c, T %x, T %x", "ret T %x"),
    ("%s = sext T %x to W; %r = trunc W %s to T", "ret T %x"),
    ("%r = mul T 8, %x", "%r = shl T %x, 3; ret T %r"),
    ("%r = udiv T %x, 4", "%r = lshr T %x, 2; ret T %r"),
    ("%r = urem T %x, 4", "%r = and T %x, 3; ret T %r"),
    ("%s = mul T %x, 4; %r = shl T %s, 5", "%r = shl T %x, 7; ret T %r"),
    ("%s = shl T %x, 3; %r = shl T %s, 5", "%s = shl T %x, 3; %r = shl T %s, 5; ret T %r"),
    ("%s = sub T 0, %y; %r = add T %s, %x", "%r = sub T %x, %y; ret T %r"),
    ("%s = add T %x, 0; %t = mul T %s, 1; %r = mul T %t, 2", "%r = shl T %x, 1; ret T %r"),
]


def module_of(bodies, is_vector):
    def spelt(body):
        if is_vector:
            body = re.sub(r"(?<= )-?\d+", r"splat (i8 \g<0>)", body)
        return body.replace("; ", "\n").replace("T", "<2 x i8>" if is_vector else "i8")

    functions = (f"define T @f{n}(T %x, T %y, i1 %c) {{; {body}; }}\n" for n, body in enumerate(bodies))
    return "".join(map(spelt, functions)).replace("W", "<2 x i32>" if is_vector else "i32")


@pytest.mark.parametrize("is_vector", [False, True])
def test_algebraic_folds(is_vector):
    before = module_of([f"{body}; ret T %r" for body, _ in FOLDS], is_vector)
    expected = module_of([body for _, body in FOLDS], is_vector)
    assert opt.run(rewritten(before, EXAMPLES / "algebraic_folds.dl", "dce"), "verify") == opt.run(expected, "verify")


def test_counting_calls():
    program = """define i32 @down(i32 %n) {
      %done = icmp eq i32 %n, 0
      br i1 %done, label %stop, label %again
    again:
      %less = sub i32 %n, 1
      %r = call i32 @down(i32 %less)
      br label %stop
    stop:
      ret i32 0
    }
    """
    main = """declare i32 @printf(ptr, ...)
    @format = constant [3 x i8] c"%d\\00"
    define i32 @main() {
      call i32 @down(i32 4)
      %calls = load i64, ptr @down.calls
      call i32 (ptr, ...) @printf(ptr @format, i64 %calls)
      ret i32 0
    }"""
    assert llvm.tool("lli-22", text=rewritten(program, EXAMPLES / "count_calls.dl") + main).stdout == "5"


PROGRAM = {
    "main.ll": """@table = external global [2 x ptr]
        declare void @apply(ptr)
        declare ptr @malloc(i64)
        declare void @atexit(ptr)
        define internal void @boxed() { ret void }
        define internal void @last() { ret void }
        define internal void @unused() { ret void }
        define void @main() {
          %entry = load ptr, ptr getelementptr (ptr, ptr @table, i64 1)
          call void %entry()
          %box = call ptr @malloc(i64 8)
          store ptr @boxed, ptr %box
          %other = call ptr @malloc(i64 8)
          store ptr @unused, ptr %other
          call void @apply(ptr %box)
          call void @atexit(ptr @last)
          ret void
        }""",
    "table.ll": "@table = global [2 x ptr] [ptr @first, ptr @second]\ndeclare void @first()\ndeclare void @second()",
    "work.ll": """define void @first() { ret void }
        define void @second() { ret void }
        define void @apply(ptr %box) {
          %f = load ptr, ptr %box
          call void %f()
          ret void
        }""",
}


def test_call_graph():
    modules = [mirlog.parse(text, name) for name, text in PROGRAM.items()]
    rows = mirlog.Query("calls(Caller, Callee)", EXAMPLES / "call_graph.dl").run(modules).rows
    from_main = {("@main", name) for name in ("@first", "@second", "@apply", "@last")}
    assert {tuple(map(str, row)) for row in rows} == from_main | {("@apply", "@boxed")}
