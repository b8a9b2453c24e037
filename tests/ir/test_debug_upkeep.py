"""What becomes of debug information when the values that it names are erased."""

import re

import mirlog

import llvm
from helpers import function

METADATA = """
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "v", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
"""

DEAD_VALUES = """
%pair = type { i8, [4 x i32] }
define void @f(i32 %x, ptr %p, float %y) !dbg !3 {
  %less = sub i32 %x, 7
  %wide = sext i32 %less to i64
  %masked = and i32 %x, -8
  %field = getelementptr %pair, ptr %p, i64 1, i32 1, i64 2
  %address = ptrtoint ptr %p to i64
  %bits = bitcast float %y to i32
  %small = icmp slt i32 %x, -3
  %quotient = udiv i32 %x, 3
    #dbg_value(i32 %less, !4, !DIExpression(DW_OP_LLVM_fragment, 0, 32), !5)
    #dbg_value(i64 %wide, !4, !DIExpression(), !5)
    #dbg_value(!DIArgList(i32 %x, i32 %masked), !4, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus), !5)
    #dbg_value(ptr %field, !4, !DIExpression(), !5)
    #dbg_declare(ptr %field, !4, !DIExpression(), !5)
    #dbg_value(i64 %address, !4, !DIExpression(), !5)
    #dbg_value(i32 %bits, !4, !DIExpression(), !5)
    #dbg_value(i1 %small, !4, !DIExpression(), !5)
    #dbg_value(i32 %quotient, !4, !DIExpression(), !5)
  ret void
}
"""


def records(text, passes):
    return re.findall(r"#dbg_.*", llvm.tool("opt-22", "-S", f"-passes={passes}", text=text).stdout)


def test_records_are_salvaged_as_opt_does():
    text = DEAD_VALUES + METADATA
    ours = mirlog.Pipeline(text="erase(I) :- result(I, _).").run(mirlog.parse(text)).module.text()
    assert records(ours, "verify") == records(text, "dce")
    assert ours.count("poison") == 1


def test_a_debug_value_of_mir_loses_its_register_and_stays_ahead_of_the_terminators():
    embedded = "define void @f() !dbg !3 { ret void }" + METADATA
    body = """
        bb.0:
          %0:sgpr_32 = S_MOV_B32 1
          S_NOP 0
          DBG_VALUE %0, $noreg, !4, !DIExpression(), debug-location !5
    """
    text = "--- |\n  " + embedded.replace("\n", "\n  ") + "\n...\n" + function(body)
    rules = "erase(I) :- I ~ `S_MOV_B32`.  replace(I, `S_ENDPGM 0`) :- I ~ `S_NOP`."
    result = mirlog.Pipeline(text=rules).run(mirlog.parse(text)).module.text()
    _, debug, end = llvm.bodies(llvm.normalized(result))["f"]
    assert (debug.split(", ")[0], end) == ("DBG_VALUE $noreg", "S_ENDPGM 0")
