"""The structure and the sizes of types, and source locations."""

import pytest

import mirlog

import llvm
from helpers import ask

TYPES = """%node = type { i8, i64, [3 x %pair], ptr addrspace(1) }
%pair = type <{ i8, i32 }>
%hidden = type opaque
@outside = external global %hidden
@list = global [2 x %node] zeroinitializer
define void @f(<vscale x 2 x half> %s, <3 x i24> %v) {
  %n = alloca %node
  ret void
}
"""


def test_structure():
    module = mirlog.parse(TYPES)
    assert ask(module, "integer_type(Type, Bits)") == {("i8", 8), ("i24", 24), ("i32", 32), ("i64", 64)}
    assert ask(module, "pointer_type(Type, Space)") == {("ptr", 0), ("ptr addrspace(1)", 1)}
    vectors = {("<vscale x 2 x half>", 2, 16), ("<3 x i24>", 3, 24)}
    assert ask(module, "vector_type(Type, Length, _), scalar_width(Type, Bits)") == vectors
    assert ask(module, "array_type(_, Length, Element)") == {(3, "%pair"), (2, "%node")}
    assert ask(module, 'struct_field(_, "%pair", N, Type)') == {(0, "i8"), (1, "i32")}


@pytest.mark.parametrize(
    ("target", "offsets", "size"),
    [
        ('target triple = "x86_64-unknown-linux-gnu"', [0, 8, 16, 32], 40),
        ('target triple = "i686-unknown-linux-gnu"', [0, 4, 12, 28], 32),
        ('target datalayout = "i64:128-p1:16:16"', [0, 16, 32, 48], 64),
    ],
)
def test_sizes_follow_the_data_layout(target, offsets, size):
    module = mirlog.parse(f"{target}\n{TYPES}", "in.ll")
    assert ask(module, 'field_offset(_, "%node", N, Offset)') == set(enumerate(offsets))
    assert ask(module, "global_size(G, Bytes)") == {("@list in in.ll", 2 * size)}
    assert ask(module, "scalable_type(Type), type_size(_, Type, _, _)") == set()


LOCATED = """define i32 @f(i32 %x) !dbg !3 {
  %y = mul i32 %x, %x, !dbg !5
  %z = add i32 %y, 1, !dbg !DILocation(line: 0, scope: !3)
  ret i32 %z, !dbg !DILocation(line: 9, scope: !3)
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f (1).c", directory: "/src")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, line: 1, type: !DISubroutineType(types: !{}), unit: !0)
!4 = distinct !DILexicalBlock(scope: !3, file: !DIFile(filename: "square.h", directory: "/src"), line: 2)
!5 = !DILocation(line: 7, column: 12, scope: !4)
"""


def test_source_locations_in_both_forms():
    body, expected = "source_location(_, File, Line, Column)", {("square.h", 7, 12), ("f (1).c", 9, 0)}
    assert ask(mirlog.parse(LOCATED), body) == expected
    machine = llvm.tool("llc-22", "-mtriple=riscv64", "-stop-after=finalize-isel", text=LOCATED).stdout
    assert ask(mirlog.parse(machine), body) == expected


def test_a_report_names_the_source_line(tmp_path):
    (tmp_path / "check.dl").write_text('report(I, "note", "found") :- I ~ `mul | add`.')
    findings = mirlog.Checker(tmp_path / "check.dl").run(mirlog.parse(LOCATED))
    assert [each.message for each in findings] == ["found (from square.h:7:12)", "found"]
