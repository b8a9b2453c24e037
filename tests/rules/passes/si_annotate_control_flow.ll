; RUN: mirlog rewrite -p si-annotate-control-flow --mcpu gfx900 %s | FileCheck %s
; RUN: opt-22 -mcpu=gfx900 -passes=si-annotate-control-flow -S %s | FileCheck %s

target triple = "amdgcn-amd-amdhsa"

; A branch that all lanes take alike needs no mask.
; CHECK-LABEL: define amdgpu_kernel void @uniform(
; CHECK-NOT: call
; CHECK: ret void
define amdgpu_kernel void @uniform(i1 %c) {
if:
  br i1 %c, label %then, label %end
then:
  br label %end
end:
  ret void
}

; An if saves the lanes that skip it, and its join restores them. The arguments of a function are divergent.
; CHECK-LABEL: define void @if_then(
; CHECK: [[IF:%.+]] = call { i1, i64 } @llvm.amdgcn.if.i64(i1 %c)
; CHECK-NEXT: [[ANY:%.+]] = extractvalue { i1, i64 } [[IF]], 0
; CHECK-NEXT: [[MASK:%.+]] = extractvalue { i1, i64 } [[IF]], 1
; CHECK-NEXT: br i1 [[ANY]], label %then, label %end
; CHECK: end:
; CHECK-NEXT: call void @llvm.amdgcn.end.cf.i64(i64 [[MASK]])
define void @if_then(i1 %c) {
if:
  br i1 %c, label %then, label %end
then:
  br label %end
end:
  ret void
}

; A join that takes just the lanes which skipped to it is an else. It swaps the lanes, and its flag goes.
; CHECK-LABEL: define void @if_else(
; CHECK: [[IF:%.+]] = call { i1, i64 } @llvm.amdgcn.if.i64(i1 %c)
; CHECK: [[SKIPPED:%.+]] = extractvalue { i1, i64 } [[IF]], 1
; CHECK: Flow:
; CHECK-NEXT: [[ELSE:%.+]] = call { i1, i64 } @llvm.amdgcn.else.i64.i64(i64 [[SKIPPED]])
; CHECK: [[MASK:%.+]] = extractvalue { i1, i64 } [[ELSE]], 1
; CHECK: end:
; CHECK-NEXT: call void @llvm.amdgcn.end.cf.i64(i64 [[MASK]])
define void @if_else(i1 %c) {
if:
  br i1 %c, label %then, label %Flow
then:
  br label %Flow
Flow:
  %enter = phi i1 [ true, %if ], [ false, %then ]
  br i1 %enter, label %else, label %end
else:
  br label %end
end:
  ret void
}

; A loop gathers the lanes that have left, and ends when that is all of them. Its exit restores them.
; CHECK-LABEL: define void @loop(
; CHECK: head:
; CHECK-NEXT: [[BROKEN:%.+]] = phi i64
; CHECK: [[MASK:%.+]] = call i64 @llvm.amdgcn.if.break.i64(i1 %stop, i64 [[BROKEN]])
; CHECK-NEXT: [[DONE:%.+]] = call i1 @llvm.amdgcn.loop.i64(i64 [[MASK]])
; CHECK-NEXT: br i1 [[DONE]], label %end, label %head
; CHECK: end:
; CHECK-NEXT: call void @llvm.amdgcn.end.cf.i64(i64 [[MASK]])
define void @loop(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %head ]
  %next = add i32 %i, 1
  %stop = icmp uge i32 %next, %n
  br i1 %stop, label %end, label %head
end:
  ret void
}
