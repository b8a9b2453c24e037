; ModuleID = 'edits/add_call.c'
source_filename = "edits/add_call.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; Function Attrs: noinline nounwind optnone uwtable
define dso_local void @hit() #0 !dbg !10 {
  ret void, !dbg !13
}

; Function Attrs: noinline nounwind optnone uwtable
define dso_local i32 @f(i32 noundef %0) #0 !dbg !14 {
  %2 = alloca i32, align 4
  %3 = alloca i32, align 4
  store i32 %0, ptr %3, align 4
    #dbg_declare(ptr %3, !19, !DIExpression(), !20)
  %4 = load i32, ptr %3, align 4, !dbg !21
  %5 = icmp ne i32 %4, 0, !dbg !21
  br i1 %5, label %6, label %9, !dbg !21

6:                                                ; preds = %1
  %7 = load i32, ptr %3, align 4, !dbg !23
  %8 = add nsw i32 %7, 1, !dbg !24
  store i32 %8, ptr %2, align 4, !dbg !25
  br label %10, !dbg !25

9:                                                ; preds = %1
  store i32 2, ptr %2, align 4, !dbg !26
  br label %10, !dbg !26

10:                                               ; preds = %9, %6
  %11 = load i32, ptr %2, align 4, !dbg !27
  ret i32 %11, !dbg !27
}

attributes #0 = { noinline nounwind optnone uwtable "frame-pointer"="all" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6, !7, !8}
!llvm.ident = !{!9}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, producer: "Debian clang version 22.1.8 (1~deb12u1)", isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "edits/add_call.c", directory: ".", checksumkind: CSK_MD5, checksum: "60d32359727fea0a17bc5b5815221411")
!2 = !{i32 7, !"Dwarf Version", i32 5}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = !{i32 1, !"wchar_size", i32 4}
!5 = !{i32 8, !"PIC Level", i32 2}
!6 = !{i32 7, !"PIE Level", i32 2}
!7 = !{i32 7, !"uwtable", i32 2}
!8 = !{i32 7, !"frame-pointer", i32 2}
!9 = !{!"Debian clang version 22.1.8 (1~deb12u1)"}
!10 = distinct !DISubprogram(name: "hit", scope: !1, file: !1, line: 1, type: !11, scopeLine: 1, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !0)
!11 = !DISubroutineType(types: !12)
!12 = !{null}
!13 = !DILocation(line: 1, column: 16, scope: !10)
!14 = distinct !DISubprogram(name: "f", scope: !1, file: !1, line: 2, type: !15, scopeLine: 2, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !18)
!15 = !DISubroutineType(types: !16)
!16 = !{!17, !17}
!17 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!18 = !{}
!19 = !DILocalVariable(name: "x", arg: 1, scope: !14, file: !1, line: 2, type: !17)
!20 = !DILocation(line: 2, column: 11, scope: !14)
!21 = !DILocation(line: 2, column: 18, scope: !22)
!22 = distinct !DILexicalBlock(scope: !14, file: !1, line: 2, column: 18)
!23 = !DILocation(line: 2, column: 28, scope: !22)
!24 = !DILocation(line: 2, column: 29, scope: !22)
!25 = !DILocation(line: 2, column: 21, scope: !22)
!26 = !DILocation(line: 2, column: 33, scope: !14)
!27 = !DILocation(line: 2, column: 43, scope: !14)
