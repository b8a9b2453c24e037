"""The effects of instructions of LLVM IR, and that debug records change nothing."""

import mirlog

import opt
from helpers import ask

EFFECTS = """declare i32 @pure(i32) memory(none) nounwind willreturn
declare i32 @reads(ptr) memory(argmem: read) nounwind willreturn
declare i32 @loops(i32) memory(none) nounwind
declare i32 @unknown(ptr)
declare i32 @llvm.ctpop.i32(i32)
declare ptr @malloc(i64) allockind("alloc,uninitialized")
declare ptr @realloc(ptr, i64) allockind("realloc")
declare ptr @_Znwm(i64) nobuiltin
define void @f(ptr %p, i32 %x) {
  %plain = load i32, ptr %p
  %unordered = load atomic i32, ptr %p unordered, align 4
  %volatile = load volatile i32, ptr %p
  %ordered = load atomic i32, ptr %p seq_cst, align 4
  %rmw = atomicrmw add ptr %p, i32 1 seq_cst
  %pure = call i32 @pure(i32 %x)
  %reads = call i32 @reads(ptr %p)
  %loops = call i32 @loops(i32 %x)
  %unknown = call i32 @unknown(ptr %p)
  %promised = call i32 @unknown(ptr %p) memory(read) nounwind willreturn
  %intrinsic = call i32 @llvm.ctpop.i32(i32 %x)
  %deopt = call i32 @pure(i32 %x) [ "deopt"() ]
  %bundled = call i32 @pure(i32 %x) [ "other"() ]
  %malloc = call ptr @malloc(i64 1)
  %realloc = call ptr @realloc(ptr %p, i64 1)
  %new = call ptr @_Znwm(i64 1) builtin
  %operator = call ptr @_Znwm(i64 1)
  %stack = call ptr @llvm.stacksave.p0()
  %division = udiv i32 1, %x
  ret void
}
"""


def values(condition):
    return {name[1:] for name in ask(mirlog.parse(EFFECTS), f"{condition}, result(_I, R)")}


def test_removable_is_what_opt_erases():
    """`opt-22 -passes=dce` leaves the others."""
    loads, calls = {"plain", "unordered"}, {"pure", "reads", "promised", "intrinsic", "deopt", "malloc", "new", "stack"}
    assert values("removable(_I)") == loads | calls | {"division"}


def test_effects_belong_to_the_instruction():
    assert values('_I ~ `load`, is(_I, "side_effects")') == {"volatile", "ordered"}
    assert values('_I ~ `call i32 ...`, !is(_I, "may_load")') == {"pure", "loops", "intrinsic"}
    assert values('_I ~ `call i32 ...`, is(_I, "may_store")') == {"unknown", "bundled"}
    assert values('_I ~ `call i32 ...`, is(_I, "may_throw")') == {"unknown"}


def test_a_debug_record_is_no_use():
    plain = "define void @f(i32 %x) {\n  %y = add i32 %x, 1\n  ret void\n}\n"
    module = mirlog.parse(opt.run(plain, "debugify"))
    assert ask(module, "use(_, R, _)") == {"%x"}
    assert ask(module, "next_instr(_I, _J), opcode(_I, First), opcode(_J, Second)") == {("add", "ret")}
    assert ask(module, "debug_use(_, R, _)") == {"%y"}


def test_a_branch_is_conditional_or_not():
    module = mirlog.parse(
        """define void @f(i1 %c) {
        a: br label %b
        b: br i1 %c, label %b, label %d
        d: switch i1 %c, label %b [ i1 true, label %d ]
        }""",
        "in.ll",
    )
    assert ask(module, 'is(I, "unconditional_branch")') == {"@f:%a:0"}
    assert ask(module, 'is(I, "conditional_branch")') == {"@f:%b:0", "@f:%d:0"}
