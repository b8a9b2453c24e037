; What the passes before structurizecfg remove.
; RUN: mirlog rewrite -p structurize %s -o %t
; RUN: mirlog check -r structure %t
; RUN: mirlog rewrite -p lower-switch,unify-exits,fix-irreducible %s | FileCheck %s

; Four cases are sorted, and cut into two rows of tests.
; CHECK-LABEL: define void @four_cases(
; CHECK: [[BELOW:%.+]] = icmp slt i32 %x, 3
; CHECK-NEXT: br i1 [[BELOW]], label %case, label %case.2
; CHECK: case:
; CHECK-NEXT: icmp eq i32 %x, 1
; CHECK-NEXT: label %a, label %case.1
; CHECK: case.1:
; CHECK-NEXT: icmp eq i32 %x, 2
; CHECK-NEXT: label %b, label %end
; CHECK: case.2:
; CHECK-NEXT: icmp eq i32 %x, 3
; CHECK-NEXT: label %a, label %case.3
; CHECK: case.3:
; CHECK-NEXT: icmp eq i32 %x, 4
; CHECK-NEXT: label %b, label %end
define void @four_cases(i32 %x) {
entry:
  switch i32 %x, label %end [ i32 4, label %b  i32 1, label %a  i32 3, label %a  i32 2, label %b ]
a:
  br label %end
b:
  br label %end
end:
  ret void
}

; A return and an `unreachable` become one return.
; CHECK-LABEL: define i32 @two_exits(
; CHECK: exit:
; CHECK-NEXT: %result = phi i32 [ 1, %a ], [ poison, %b ]
; CHECK-NEXT: ret i32 %result
define i32 @two_exits(i1 %c) {
entry:
  br i1 %c, label %a, label %b
a:
  ret i32 1
b:
  unreachable
}

; A cycle with two entries gets one header, which sends control on to the entry that was meant.
; CHECK-LABEL: define void @two_entries(
; CHECK: entry:
; CHECK-NEXT: br label %hub
; CHECK: hub:
; CHECK-NEXT: %enter = phi i1 [ %c, %entry ], [ false, %a ], [ true, %b ]
; CHECK-NEXT: br i1 %enter, label %a, label %b
define void @two_entries(i1 %c, ptr %p) {
entry:
  br i1 %c, label %a, label %b
a:
  br label %b
b:
  %again = load volatile i1, ptr %p
  br i1 %again, label %a, label %end
end:
  ret void
}
