; RUN: mirlog rewrite -p structurizecfg %s -o %t
; RUN: FileCheck %s < %t
; RUN: mirlog check -r structure %t

; An if is structured as it is.
; CHECK-LABEL: define void @if_then(
; CHECK: br i1 %c, label %then, label %end
; CHECK-NOT: Flow
define void @if_then(i1 %c, ptr %p) {
if:
  br i1 %c, label %then, label %end
then:
  store i32 1, ptr %p
  br label %end
end:
  ret void
}

; A branch that skips if true is turned round, and so is its comparison.
; CHECK-LABEL: define void @skips_if_true(
; CHECK: %c = icmp ne i32 %n, 0
; CHECK-NEXT: br i1 %c, label %then, label %end
define void @skips_if_true(i32 %n, ptr %p) {
if:
  %c = icmp eq i32 %n, 0
  br i1 %c, label %end, label %then
then:
  store i32 1, ptr %p
  br label %end
end:
  ret void
}

; The two sides come one after the other. A Flow block between them enters the second if the first was skipped, and
; carries the first one's value to the join.
; CHECK-LABEL: define i32 @if_else(
; CHECK: br i1 %c, label %then, label %Flow
; CHECK: then:
; CHECK-NEXT: %a = add
; CHECK-NEXT: br label %Flow
; CHECK: Flow:
; CHECK-DAG: [[ENTER:%.+]] = phi i1 [ true, %if ], [ false, %then ]
; CHECK-DAG: [[CARRIED:%.+]] = phi i32 [ poison, %if ], [ %a, %then ]
; CHECK: br i1 [[ENTER]], label %else, label %end
; CHECK: end:
; CHECK-NEXT: %x = phi i32 [ %b, %else ], [ [[CARRIED]], %Flow ]
define i32 @if_else(i1 %c, i32 %n) {
if:
  br i1 %c, label %then, label %else
then:
  %a = add i32 %n, 1
  br label %end
else:
  %b = mul i32 %n, 3
  br label %end
end:
  %x = phi i32 [ %a, %then ], [ %b, %else ]
  ret i32 %x
}

; A loop that is left in two places gets one latch, and a flag that says whether it is being left.
; CHECK-LABEL: define void @loop_with_break(
; CHECK: head:
; CHECK: br i1 %go_on, label %body, label %latch
; CHECK: body:
; CHECK: br label %latch
; CHECK: latch:
; CHECK: [[LEAVE:%.+]] = phi i1 [ true, %head ], [ %stop, %body ]
; CHECK: br i1 [[LEAVE]], label %end, label %head
define void @loop_with_break(ptr %p) {
entry:
  br label %head
head:
  %go_on = load volatile i1, ptr %p
  br i1 %go_on, label %body, label %end
body:
  %stop = load volatile i1, ptr %p
  br i1 %stop, label %end, label %head
end:
  ret void
}
