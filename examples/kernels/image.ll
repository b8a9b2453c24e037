; Two small kernels. image.mir is what llc makes of them.
target triple = "amdgcn-amd-amdhsa"

; Counts pixels in local memory, up to the first white one.
define amdgpu_kernel void @histogram(ptr addrspace(1) %pixels, ptr addrspace(3) %bins, i32 %count) #0 {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %read

read:
  %i = phi i32 [ %lane, %entry ], [ %next, %tally ]
  %at = getelementptr i8, ptr addrspace(1) %pixels, i32 %i
  %pixel = load i8, ptr addrspace(1) %at
  %white = icmp eq i8 %pixel, -1
  br i1 %white, label %done, label %tally

tally:
  %level = zext i8 %pixel to i32
  %bin = getelementptr i32, ptr addrspace(3) %bins, i32 %level
  %old = atomicrmw add ptr addrspace(3) %bin, i32 1 monotonic
  %next = add i32 %i, 64
  %more = icmp slt i32 %next, %count
  br i1 %more, label %read, label %done

done:
  call void @llvm.amdgcn.s.barrier()
  ret void
}

; Sums a square of pixels, but not past the edge of the image.
define amdgpu_kernel void @blur(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %width, i32 %radius) #0 {
entry:
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  br label %row

row:
  %dy = phi i32 [ 0, %entry ], [ %dy.next, %row.end ]
  %row.sum = phi float [ 0.0, %entry ], [ %sum.next, %row.end ]
  %start = mul i32 %dy, %width
  br label %column

column:
  %dx = phi i32 [ 0, %row ], [ %dx.next, %column.end ]
  %sum = phi float [ %row.sum, %row ], [ %sum.next, %column.end ]
  %across = add i32 %x, %dx
  %inside = icmp slt i32 %across, %width
  br i1 %inside, label %add, label %column.end

add:
  %index = add i32 %start, %across
  %from = getelementptr float, ptr addrspace(1) %in, i32 %index
  %pixel = load float, ptr addrspace(1) %from
  %added = call float @llvm.fma.f32(float %pixel, float 0.25, float %sum)
  br label %column.end

column.end:
  %sum.next = phi float [ %added, %add ], [ %sum, %column ]
  %dx.next = add i32 %dx, 1
  %row.done = icmp eq i32 %dx, %radius
  br i1 %row.done, label %row.end, label %column

row.end:
  %dy.next = add i32 %dy, 1
  %all.done = icmp eq i32 %dy, %radius
  br i1 %all.done, label %exit, label %row

exit:
  %to = getelementptr float, ptr addrspace(1) %out, i32 %x
  store float %sum.next, ptr addrspace(1) %to
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.amdgcn.s.barrier()
declare float @llvm.fma.f32(float, float, float)

attributes #0 = { "target-cpu"="gfx900" }
