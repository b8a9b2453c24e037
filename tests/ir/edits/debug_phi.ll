; ModuleID = 'compile/debug_phi.c'
source_filename = "compile/debug_phi.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; Function Attrs: nounwind uwtable
define dso_local i32 @f(i32 noundef %0, i32 noundef %1) local_unnamed_addr #0 !dbg !14 {
    #dbg_value(i32 %0, !19, !DIExpression(), !22)
    #dbg_value(i32 %1, !20, !DIExpression(), !22)
  %3 = icmp eq i32 %1, 0, !dbg !23
  br i1 %3, label %6, label %4, !dbg !25

4:                                                ; preds = %2
  %5 = tail call i32 @g(i32 noundef %0) #2, !dbg !26
    #dbg_value(i32 %5, !19, !DIExpression(), !22)
  br label %6, !dbg !27

6:                                                ; preds = %4, %2
  %7 = phi i32 [ %5, %4 ], [ %0, %2 ]
    #dbg_value(i32 %7, !19, !DIExpression(), !22)
    #dbg_value(i32 %7, !21, !DIExpression(), !22)
  %8 = tail call i32 @g(i32 noundef 0) #2, !dbg !28
  %9 = icmp eq i32 %7, 0, !dbg !29
  br i1 %9, label %12, label %10, !dbg !30

10:                                               ; preds = %6
  %11 = tail call i32 @g(i32 noundef %7) #2, !dbg !31
  br label %12, !dbg !32

12:                                               ; preds = %6, %10
  %13 = phi i32 [ %11, %10 ], [ %1, %6 ], !dbg !33
  ret i32 %13, !dbg !34
}

declare !dbg !35 i32 @g(i32 noundef) local_unnamed_addr #1

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #2 = { nounwind }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6, !7, !8}
!llvm.ident = !{!9}
!llvm.errno.tbaa = !{!10}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, producer: "Debian clang version 22.1.8 (1~deb12u1)", isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "compile/debug_phi.c", directory: ".", checksumkind: CSK_MD5, checksum: "bbaf9519d93b5c698927eaf2944ddf67")
!2 = !{i32 7, !"Dwarf Version", i32 5}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = !{i32 1, !"wchar_size", i32 4}
!5 = !{i32 8, !"PIC Level", i32 2}
!6 = !{i32 7, !"PIE Level", i32 2}
!7 = !{i32 7, !"uwtable", i32 2}
!8 = !{i32 7, !"debug-info-assignment-tracking", i1 true}
!9 = !{!"Debian clang version 22.1.8 (1~deb12u1)"}
!10 = !{!11, !11, i64 0}
!11 = !{!"int", !12, i64 0}
!12 = !{!"omnipotent char", !13, i64 0}
!13 = !{!"Simple C/C++ TBAA"}
!14 = distinct !DISubprogram(name: "f", scope: !1, file: !1, line: 2, type: !15, scopeLine: 2, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !18, keyInstructions: true)
!15 = !DISubroutineType(types: !16)
!16 = !{!17, !17, !17}
!17 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!18 = !{!19, !20, !21}
!19 = !DILocalVariable(name: "a", arg: 1, scope: !14, file: !1, line: 2, type: !17)
!20 = !DILocalVariable(name: "n", arg: 2, scope: !14, file: !1, line: 2, type: !17)
!21 = !DILocalVariable(name: "b", scope: !14, file: !1, line: 2, type: !17)
!22 = !DILocation(line: 0, scope: !14)
!23 = !DILocation(line: 2, column: 24, scope: !24, atomGroup: 1, atomRank: 2)
!24 = distinct !DILexicalBlock(scope: !14, file: !1, line: 2, column: 24)
!25 = !DILocation(line: 2, column: 24, scope: !24, atomGroup: 1, atomRank: 1)
!26 = !DILocation(line: 2, column: 29, scope: !24, atomGroup: 2, atomRank: 2)
!27 = !DILocation(line: 2, column: 27, scope: !24)
!28 = !DILocation(line: 2, column: 44, scope: !14)
!29 = !DILocation(line: 2, column: 57, scope: !14, atomGroup: 5, atomRank: 2)
!30 = !DILocation(line: 2, column: 57, scope: !14, atomGroup: 5, atomRank: 1)
!31 = !DILocation(line: 2, column: 60, scope: !14)
!32 = !DILocation(line: 2, column: 57, scope: !14)
!33 = !DILocation(line: 2, column: 57, scope: !14, atomGroup: 6, atomRank: 2)
!34 = !DILocation(line: 2, column: 50, scope: !14, atomGroup: 6, atomRank: 1)
!35 = !DISubprogram(name: "g", scope: !1, file: !1, line: 1, type: !36, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!36 = !DISubroutineType(types: !37)
!37 = !{!17, !17}
