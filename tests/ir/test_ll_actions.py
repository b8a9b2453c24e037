"""Patterns, templates and actions on LLVM IR."""

from pathlib import Path

import pytest

import mirlog

from helpers import ask

DIAMOND = """define i32 @f(i1 %c, i32 %x) {
entry:
  br i1 %c, label %left, label %right

left:                                             ; preds = %entry
  %a = add nsw i32 %x, 1 ; one more
  br label %join

right:                                            ; preds = %entry
  %b = tail call i32 @g(i32 noundef %x, i8 2)
  br label %join

join:                                             ; preds = %right, %left
  %p = phi i32 [ %a, %left ], [ %b, %right ]
  ret i32 %p
}

declare i32 @g(i32, i8)
"""


@pytest.fixture
def apply(tmp_path):
    def run(rules, text=DIAMOND):
        (tmp_path / "p.dl").write_text(rules + "\nnamed(B, Name) :- block_label(B, Name).")
        return mirlog.Pipeline(tmp_path / "p.dl").run(mirlog.parse(text, "in.ll")).module.text()

    return run


def changed(*pairs, text=DIAMOND):
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("`add`", {"@f:%left:0"}),
        ("`add nuw ...`", set()),
        ("`add | sub nsw i32 _, 1`", {"@f:%left:0"}),
        ("`%a = add i64 ...`", set()),
        ("`br label _`", {"@f:%left:1", "@f:%right:1"}),
        ("`br i1 %c, label _, label %right`", {"@f:%entry:0"}),
        ("`call i32 @g(i32 noundef _, ...)`", {"@f:%right:0"}),
        ("`call _ _(_ _)`", set()),
        ("`call void _(...)`", set()),
        ("`_ = tail call _ _(_ _, i8 2)`", {"@f:%right:0"}),
        ("`phi i32 [ _, %left ], [ %b, _ ]`", {"@f:%join:0"}),
        ("`ret void`", set()),
        ("`ret i32 _`", {"@f:%join:1"}),
    ],
)
def test_patterns(pattern, expected):
    assert ask(mirlog.parse(DIAMOND), f"I ~ {pattern}") == expected


def test_holes_capture_types_predicates_indices_and_keywords():
    module = mirlog.parse("""define void @f(ptr %p, { i8, i1 } %s) {
      %v = load <2 x i32>, ptr %p, align 16
      %c = icmp ult <2 x i32> %v, zeroinitializer
      %e = extractvalue { i8, i1 } %s, 1
      %z = zext i1 %e to i64
      ret void
    }""")
    assert ask(module, "_ ~ `{R:reg} = load {T}, ptr {P:text}, align {N}`") == {("%v", "<2 x i32>", "%p", "16")}
    assert ask(module, "_ ~ `icmp {P} {T} {A:reg}, zeroinitializer`") == {("ult", "<2 x i32>", "%v")}
    assert ask(module, "_ ~ `extractvalue {i8,i1} _, {N:imm}`") == {1}
    assert ask(module, "_ ~ `zext {From} _ to {To}`") == {("i1", "i64")}


@pytest.mark.parametrize(
    ("quote", "message"),
    [
        ("_ ~ `addd i32 _, _`", "unknown opcode 'addd'; did you mean 'add'"),
        ("_ ~ `add nws i32 _, _`", "unknown flag 'nws'"),
        ("_ ~ `icmp equal i32 _, _`", "unknown predicate 'equal'"),
        ("_ ~ `store i32 _`", "do not fit this opcode, which has 2"),
        ("_ ~ `add <4 x {T}> _, _`", "a hole is a whole type"),
        ("C = `%x = mull i32 1, 2`", "unknown opcode 'mull'"),
        ("C = `ret i32 _`", "says exactly what to build"),
    ],
)
def test_mistakes_in_quotes(quote, message):
    with pytest.raises(mirlog.Error, match=message):
        mirlog.Query(quote)


@pytest.mark.parametrize(
    ("rules", "edits"),
    [
        ('set_opcode(I, "sub"), set_instr_flag(I, "nuw"), clear_instr_flag(I, "nsw") :- I ~ `add`.', ("add nsw", "sub nuw")),
        ('clear_instr_flag(I, "tail") :- I ~ `call`.', ("tail call", "call")),
        ("set_operand(X, `poison`) :- _ ~ `ret _ {X}`.", ("ret i32 %p", "ret i32 poison")),
        (
            "replace(I, `{R} = sub {T} {A}, -1`) :- I ~ `{R} = add {T} {A}, 1`.",
            ("%a = add nsw i32 %x, 1 ; one more", "; one more\n  %a = sub i32 %x, -1"),
        ),
        (
            'move_to_end(I, B) :- I ~ `add`, named(B, "%entry").',
            ("  %a = add nsw i32 %x, 1 ; one more\n", "", "entry:\n", "entry:\n  %a = add nsw i32 %x, 1 ; one more\n"),
        ),
        (
            'prepend(B, `{N} = freeze i32 {P}\n call void @seen(i32 {N})`) :- I ~ `{P} = phi`, instr(I, B, _), N = new Reg("a", I).',
            ("  ret", "  %a.1 = freeze i32 %p\n  call void @seen(i32 %a.1)\n  ret", "}\n", "}\n\ndeclare void @seen(i32)\n"),
        ),
        (
            'replace(I, `br label {T}`), erase_block(F) :- I ~ `br i1 _, label {T}, label {F:block}`.',
            (
                *("br i1 %c, label %left, label %right", "br label %left", ", [ %b, %right ]", "", "%right, %left", "%left"),
                *(DIAMOND[DIAMOND.index("right: ") : DIAMOND.index("join: ")], ""),
            ),
        ),
        (
            'split_block(I, new Block("rest", I)) :- I ~ `call`.',
            (
                *("i8 2)\n", f"i8 2)\n  br label %rest\n\n{'rest:':50}; preds = %right\n"),
                *("%b, %right", "%b, %rest", "%right, %left", "%left, %rest"),
            ),
        ),
        (
            'split_edge(B, J, new Block("both")) :- edge(B, J), named(J, "%join").',
            (
                *("label %join", "label %both", "[ %a, %left ], [ %b, %right ]", "[ %p.1, %both ]", "%right, %left", "%both"),
                *("join: ", f"{'both:':50}; preds = %left, %right\n  %p.1 = phi i32 [ %a, %left ], [ %b, %right ]\n  br label %join\n\njoin: "),
            ),
        ),
        (
            """create_phi(J, Q, "i8"), set_phi_input(J, Q, B, `{N}`) :- edge(B, J), named(J, "%join"), block(B, _, N), Q = new Reg("way").
               set_phi_input(J, P, B, `7`) :- I ~ `{P:reg} = phi`, instr(I, J, _), named(B, "%left").""",
            ("%p = phi i32 [ %a,", "%way = phi i8 [ 1, %left ], [ 2, %right ]\n  %p = phi i32 [ 7,"),
        ),
    ],
)  # fmt: skip
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_actions(apply, rules, edits, ending):
    assert apply(rules, DIAMOND.replace("\n", ending)) == changed(*edits).replace("\n", ending)


def test_a_phi_has_an_input_for_each_edge_of_a_switch(apply):
    text = """define i8 @f(i8 %x) {
entry:
  switch i8 %x, label %join [ i8 0, label %empty  i8 1, label %empty ]
empty:
  %q = phi i8 [ 5, %entry ], [ 5, %entry ]
  br label %last
join:
  br label %last
last:
  %p = phi i8 [ %q, %empty ], [ 2, %join ]
  ret i8 %p
}"""
    rules = 'redirect_edge(A, B, C), erase_block(B) :- named(B, "%empty"), edge(A, B), edge(B, C).'
    empty = text[text.index("empty:") : text.index("join:")]
    inputs = "[ %q, %empty ], [ 2, %join ]", "[ 2, %join ], [ 5, %entry ], [ 5, %entry ]"
    assert apply(rules, text) == changed(empty, "", "label %empty", "label %last", *inputs, text=text)


NUMBERED = """%0 = type { i32 }
define i32 @f(i32, %0) {
  %3 = add i32 %0, 1
  %4 = extractvalue %0 %1, 0
  call i32 @f(i32 %4, %0 %1)
  br label %6

6:                                                ; preds = %2
  %7 = phi i32 [ %5, %2 ]
  ret i32 %7
}
"""


def test_numbers_are_counted_anew_when_they_no_longer_rise(apply):
    swapped = "%3 = add i32 %0, 1\n  %4 = extractvalue %0 %1, 0", "%3 = extractvalue %0 %1, 0\n  %4 = add i32 %0, 1"
    rules = "move_after(I, J) :- I ~ `add`, J ~ `extractvalue`."
    assert apply(rules, NUMBERED) == changed(*swapped, "f(i32 %4", "f(i32 %3", text=NUMBERED)
    later = "%7", "%8", "%6", "%7", "6:", "7:", "%5", "%6", "%4", "%5", "  %3", "  freeze i8 0\n  %4"
    assert apply("insert_before(I, `freeze i8 0`) :- I ~ `add`.", NUMBERED) == changed(*later, text=NUMBERED)


def test_a_gap_in_the_numbers_is_left(apply):
    assert apply("erase(I) :- I ~ `add`.", NUMBERED) == changed("  %3 = add i32 %0, 1\n", "", text=NUMBERED)


DEBUG = """define i32 @f(i32 %x) !dbg !3 {
  %dead = add i32 %x, 1, !dbg !5
    #dbg_value(i32 %dead, !4, !DIExpression(), !5)
    #dbg_value(!DIArgList(i32 %x, i32 %dead), !4, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus), !5)
  ret i32 %x, !dbg !5
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1)
!1 = !DIFile(filename: "f.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "v", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
"""


def test_debug_records_follow_and_locations_are_inherited(apply):
    rules = 'replace(I, `{N} = mul i32 2, 3`) :- I ~ `udiv`, N = new Reg("six").'
    text = DEBUG.replace("= add", "= udiv")
    edits = "%dead = udiv i32 %x, 1", "%six = mul i32 2, 3", "%dead", "poison"
    assert apply(rules, text) == changed(*edits, text=text)
    assert ask(mirlog.parse(DEBUG), 'debug_use(_I, R, _), is(_I, "debug")') == {"%x", "%dead"}


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("erase(I) :- I ~ `add`.", r"in.ll:14:18: error: after the pass .*, nothing defines %a, which this uses"),
        ("erase(I) :- I ~ `ret`.", r"in.ll:13:1: error: after the pass .*, %join has no terminator"),
        ("insert_after(I, `fence seq_cst`) :- I ~ `ret`.", "in.ll:15:3: .*%join has fence behind its terminator"),
        ("set_operand(X, `%a`) :- _ ~ `ret _ {X}`.", r"in.ll:15:3: .*verifier says: Instruction does not dominate all uses"),
        ("set_operand(X, `%c`) :- _ ~ `ret _ {X}`.", r"in.ll:15:3: .*parser says: '%c' defined with type 'i1'"),
        ("replace(I, `ret i32`) :- I ~ `ret`.", "'ret i32' is not an instruction of LLVM IR: expected a value"),
        ('erase_block(B) :- named(B, "%left").', "%entry is left with a branch to %left"),
        ('remove_edge(A, B) :- edge(A, B), named(B, "%left").', "edges are those that its terminator names"),
        ('set_flag(X, "killed") :- _ ~ `ret _ {X}`.', "this action is for MIR"),
    ],
)  # fmt: skip
def test_a_pass_that_breaks_the_ir_is_refused(apply, rules, message):
    with pytest.raises(mirlog.Error, match=message):
        apply(rules)


def test_input_that_does_not_verify_is_not_blamed_on_the_pass(apply):
    with pytest.raises(mirlog.Error, match=r"in.ll:15:3: error: this is not valid IR: .*does not dominate"):
        apply('clear_instr_flag(I, "nsw") :- I ~ `add`.', changed("ret i32 %p", "ret i32 %a"))


def test_a_numbered_block_whose_address_is_taken_is_not_renumbered(apply):
    text = "@a = global ptr blockaddress(@f, %6)\n" + NUMBERED
    add = "  %3 = add i32 %0, 1\n"
    sunk = changed(add, "", "  ret i32", "  %moved.3 = add i32 %0, 1\n  ret i32", text=text)
    assert apply("move_before(I, J) :- I ~ `add`, J ~ `ret`.", text) == sunk
    hoisted = changed(add, "", "  br label", "  %moved.8 = add i32 %0, 1\n  br label", text=text)
    late = changed(add, "", "  ret i32", "  %8 = add i32 %0, 1\n  ret i32", text=text)
    assert apply("move_before(I, J) :- I ~ `add`, J ~ `br`.", late) == hoisted
    with pytest.raises(mirlog.Error, match="a blockaddress names a block by number; give each new block and result a"):
        apply("insert_before(I, `freeze i8 0`) :- I ~ `add`.", text)


def test_the_example_in_the_manual(apply):
    root = Path(__file__).parents[2]
    rules = (root / "docs" / "llvm-ir.md").read_text().partition("```prolog")[2].partition("```")[0]
    text = (root / "examples" / "search.ll").read_text()
    edits = "mul i64 %i, 8", "shl i64 %i, 3", "  %index = add i64 %at, 0\n", "", "%index", "%at"
    assert apply(rules, text) == changed(*edits, text=text)
