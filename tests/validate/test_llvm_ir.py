"""Pairs of functions of LLVM IR, with what the Language Reference says of them."""

import pytest

from helpers import outcomes

DECLARATIONS = """
@g = global i32 0
@table = constant [2 x i16] [i16 7, i16 9]
declare i32 @effect(ptr)
declare void @free(ptr)
!0 = !{ i32 0, i32 200 }
!1 = !{ !2, !2, i64 0 }
!2 = !{ !"int", !3, i64 0 }
!3 = !{ !"root" }
!4 = !{ !5, !5, i64 0 }
!5 = !{ !"float", !3, i64 0 }
declare i32 @llvm.amdgcn.workgroup.id.x()
!6 = !{ i64 8 }
!7 = !{ !"pair", !2, i64 0, !2, i64 4 }
!8 = !{ !7, !2, i64 0 }
!9 = !{ !7, !2, i64 4 }
@empty = constant {} zeroinitializer
@labels = constant [2 x i32] [i32 add (i32 ptrtoint (ptr @g to i32), i32 1), i32 0]
declare void @needs(ptr noundef nonnull)
declare void @plain(ptr)
declare void @fills(ptr initializes((0, 1)))
declare void @writes() memory(write)
declare i32 @ilogbf(float)
declare ptr @calloc(i64, i64)
declare i32 @pure(i32) memory(none)
declare i32 @llvm.amdgcn.mbcnt.lo(i32, i32)
define i32 @twice(i32 %n) {
  %r = add i32 %n, %n
  ret i32 %r
}
"""

CASES = [
    # Poison and undefined behaviour may go, and may not come.
    ("%r = add nsw i32 %x, 1", "%r = add i32 %x, 1", "agrees"),
    ("%r = add i32 %x, 1", "%r = add nsw i32 %x, 1", "differs"),
    ("%r = mul nuw i32 %x, 8", "%r = shl nuw i32 %x, 3", "agrees"),
    ("%r = sdiv i32 %x, 8", "%r = ashr i32 %x, 3", "differs"),
    ("%r = sdiv exact i32 %x, 8", "%r = ashr i32 %x, 3", "agrees"),
    ("%r = udiv i32 %y, %y", "%r = add i32 0, 1", "agrees"),
    ("%r = add i32 0, 1", "%r = udiv i32 %y, %y", "differs"),
    ("%r = shl i32 0, %y", "%r = add i32 0, 0", "agrees"),
    ("%r = add i32 0, 0", "%r = shl i32 0, %y", "differs"),
    ("%r = select i1 %c, i32 %x, i32 poison", "%r = add i32 %x, 0", "agrees"),
    ("%r = select i1 %c, i32 %x, i32 0", "%m = sext i1 %c to i32; %r = and i32 %m, %x", "differs"),
    ("%r = freeze i32 %x", "%r = add i32 %x, 0", "unknown or agrees"),
    ("%r = or i32 undef, 1", "%r = add i32 0, -1", "unknown or agrees"),
    ("%r = and i32 undef, 0", "%r = add i32 0, 1", "differs"),
    ("%r = or i32 %x, %y", "%r = or disjoint i32 %x, %y", "differs"),
    # A constant of the code is tried as an input.
    ("%e = icmp eq i32 %x, 123456; %r = zext i1 %e to i32", "%r = and i32 %x, 0", "differs"),
    # Floats
    ("%s = fadd float %f, -0.0; %r = bitcast float %s to i32", "%r = bitcast float %f to i32", "agrees"),
    ("%s = fadd float %f, 0.0; %r = bitcast float %s to i32", "%r = bitcast float %f to i32", "differs"),
    ("%s = fadd nsz float %f, 0.0; %r = bitcast float %s to i32", "%r = bitcast float %f to i32", "unknown"),
    ("%e = fcmp oeq float %f, %f; %r = zext i1 %e to i32", "%r = add i32 0, 1", "differs"),
    ("%e = fcmp nnan oeq float %f, %f; %r = zext i1 %e to i32", "%r = add i32 0, 1", "agrees"),
    # Memory
    ("store i32 %x, ptr %p; %r = load i32, ptr %p", "store i32 %x, ptr %p; %r = add i32 %x, 0", "agrees"),
    ("store i32 %x, ptr %p; %r = load i32, ptr %p", "%r = add i32 %x, 0", "differs"),
    ("%a = load i32, ptr %p; store i32 1, ptr %q; %r = load i32, ptr %p", "%r = load i32, ptr %p; store i32 1, ptr %q", "differs"),
    ("%a = load i32, ptr %own; store i32 1, ptr %q; %r = load i32, ptr %own", "%r = load i32, ptr %own; store i32 1, ptr %q", "agrees"),
    ("%r = load i32, ptr @table, align 2", "%r = add i32 0, 589831", "agrees"),
    ("%w = zext i1 %c to i128; %s = shl i128 %w, 64; %a = getelementptr inbounds i8, ptr %p, i128 %s; %r = add i32 0, 0; store i8 0, ptr %a", "%r = zext i1 %c to i32; store i8 0, ptr %p", "agrees"),
    ("%r = load i32, ptr @g", "%r = add i32 0, 0", "differs"),
    ("%r = add i32 0, 0", "%a = load i32, ptr %p; %r = add i32 0, 0", "differs"),
    ("%a = load volatile i32, ptr %p; %r = add i32 0, 0", "%r = add i32 0, 0", "differs"),
    ("%s = alloca i32; store i32 %x, ptr %s; %r = load i32, ptr %s", "%r = add i32 %x, 0", "agrees"),
    ("%s = alloca i16; %r = add i32 %x, 0", "%s = alloca i16; store i32 %x, ptr %s, align 2; %r = add i32 %x, 0", "differs"),
    ("%a = load i32, ptr @g, !range !0; %r = lshr i32 %a, 8", "%r = add i32 0, 0", "agrees"),
    # Metadata about aliases excuses a difference only where accesses meet.
    ("%r = load i32, ptr %own, !tbaa !1", "%r = add i32 %x, 0", "differs"),
    ("store i32 1, ptr %p, !tbaa !1; %r = load i32, ptr %q, !tbaa !4", "%r = load i32, ptr %q, !tbaa !4; store i32 1, ptr %p, !tbaa !1", "unknown"),
    ("%a = load i32, ptr %p, !tbaa !1; store i32 7, ptr %p, !tbaa !1; %r = load i32, ptr %p, !tbaa !1", "%r = load i32, ptr %p, !tbaa !1; store i32 7, ptr %p, !tbaa !1", "differs"),
    ("store i32 1, ptr %p; %r = load i32, ptr %p, !tbaa !4", "%r = load i32, ptr %p, !tbaa !4; store i32 1, ptr %p", "differs"),
    ("store i32 1, ptr %p, !tbaa !1; %r = load i32, ptr %p, !tbaa !8", "%r = load i32, ptr %p, !tbaa !8; store i32 1, ptr %p, !tbaa !1", "differs"),
    ("store i32 1, ptr %p, !tbaa !9; %r = load i32, ptr %p, !tbaa !8", "%r = load i32, ptr %p, !tbaa !8; store i32 1, ptr %p, !tbaa !9", "unknown"),
    # Calls
    ("%a = call i32 @llvm.amdgcn.workgroup.id.x(); %r = add i32 %a, 1", "%a = call i32 @llvm.amdgcn.workgroup.id.x(); %r = add i32 %a, 2", "differs"),
    ("%a = call range(i32 0, 999) i32 @pure(i32 %x), !range !0; %r = lshr i32 %a, 8", "%a = call range(i32 0, 999) i32 @pure(i32 %x), !range !0; %r = add i32 0, 0", "agrees"),
    ("store i8 1, ptr %own; call void @free(ptr %own); %r = add i32 0, 0", "call void @free(ptr %own); %r = add i32 0, 0", "unknown"),
    ("%r = call i32 @twice(i32 %x)", "%r = shl i32 %x, 1", "agrees"),
    ("%r = call i32 @twice(i32 %x)", "%r = shl i32 %x, 2", "differs"),
    ("%a = call i32 @effect(ptr %p); %r = call i32 @effect(ptr %p)", "%r = call i32 @effect(ptr %p)", "differs"),
    ("%a = call i32 @pure(i32 %x); %r = call i32 @pure(i32 %x)", "%r = call i32 @pure(i32 %x)", "agrees"),
    ("%a = call i32 @effect(ptr %own); %r = load i32, ptr %own", "%r = load i32, ptr %own; %a = call i32 @effect(ptr %own)", "differs"),
    ("%s = alloca i32; store i32 1, ptr %s; %r = call i32 @effect(ptr %s)", "%s = alloca i32; %r = call i32 @effect(ptr %s)", "differs"),
    ("%r = call i32 @llvm.amdgcn.mbcnt.lo(i32 0, i32 %x)", "%r = add i32 %x, 0", "unknown"),
    # What LLVM knows of callees, and what their declarations promise
    ("call void @needs(ptr %p); %e = icmp eq ptr %p, null; %r = zext i1 %e to i32", "call void @needs(ptr %p); %r = add i32 0, 0", "agrees"),
    ("call void @plain(ptr %p); %r = add i32 0, 0", "call void @plain(ptr nonnull %p); %r = add i32 0, 0", "differs"),
    ("%s = alloca i32; call void @plain(ptr %s) argmemonly nounwind willreturn; %r = add i32 0, 0", "%r = add i32 0, 0", "unknown"),
    ("%r = call i32 undef()", "%r = add i32 0, 0", "unknown"),
    ("%a = call i32 @ilogbf(float 7.0); %r = add i32 %a, 0", "%a = call i32 @ilogbf(float 7.0); %r = add i32 2, 0", "unknown"),
    ("call void @writes(); call void @writes(); %r = add i32 0, 0", "call void @writes(); %r = add i32 0, 0", "unknown"),
    ("store i8 1, ptr %own; call void @fills(ptr %own); %r = add i32 0, 0", "call void @fills(ptr %own); %r = add i32 0, 0", "unknown"),
    ("%m = call ptr @calloc(i64 1, i64 4); store i32 0, ptr %m; %r = add i32 0, 0", "%m = call ptr @calloc(i64 1, i64 4); %r = add i32 0, 0", "unknown"),
    ("%a = call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 -1); %r = ptrtoint ptr %a to i32", "%r = ptrtoint ptr %p to i32", "agrees"),
    ("%a = load ptr, ptr %p, !dereferenceable !6; %e = icmp eq ptr %a, null; %r = zext i1 %e to i32", "%r = add i32 0, 0", "agrees"),
    ("store {i8, i32} zeroinitializer, ptr %p; %r = add i32 0, 0", "store i64 256, ptr %p, align 4; %r = add i32 0, 0", "agrees"),
    ("%r = load i32, ptr @empty, align 1", "%r = add i32 0, 0", "unknown"),
    ("%r = load i32, ptr @labels", "%r = add i32 0, 0", "unknown"),
    ("%w = sitofp i32 %x to fp128; %r = fptosi fp128 %w to i32", "%r = add i32 %x, 0", "unknown"),
]  # fmt: skip


def module(bodies):
    header = "define i32 @f{}(i32 %x, i32 %y, i1 %c, float %f, ptr %p, ptr %q, ptr noalias %own) {{\n  {}\n  ret i32 %r\n}}\n"
    return DECLARATIONS + "".join(header.format(n, body.replace("; ", "\n  ")) for n, body in enumerate(bodies))


@pytest.fixture(scope="module")
def found():
    return outcomes(module(case[0] for case in CASES), module(case[1] for case in CASES), effort=1)


@pytest.mark.parametrize("number", range(len(CASES)), ids=[f"{old} to {new}" for old, new, _ in CASES])
def test_a_rewrite(found, number):
    assert found[f"f{number}"] in CASES[number][2].split(" or ")
