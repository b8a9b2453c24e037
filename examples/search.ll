; Each lane looks for its key in a table.
target triple = "amdgcn-amd-amdhsa"

define i64 @search(ptr addrspace(1) inreg %table, i64 inreg %size, i32 %key) #0 {
entry:
  br label %head

head:
  %i = phi i64 [ 0, %entry ], [ %after, %next ]
  %offset = mul i64 %i, 8
  %slot = getelementptr i8, ptr addrspace(1) %table, i64 %offset
  %value = load i32, ptr addrspace(1) %slot
  %found = icmp eq i32 %value, %key
  br i1 %found, label %done, label %next

next:
  %after = add i64 %i, 1
  %more = icmp ult i64 %after, %size
  br i1 %more, label %head, label %done

done:
  %at = phi i64 [ %i, %head ], [ -1, %next ]
  %index = add i64 %at, 0
  ret i64 %index
}

attributes #0 = { "target-cpu"="gfx900" }
