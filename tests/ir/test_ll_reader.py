"""Reading LLVM IR."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from llvmlite import binding

import mirlog
from mirlog.ir.formats import encode_bytes

import llvm
from helpers import ask, cli

EVERYTHING = r"""; A comment with define { and "
target triple = "x86_64-unknown-linux-gnu"
%pair = type { i32, [2 x { float, ptr }] }
%0 = type <{ i8, i64 }>
@text = constant [10 x i8] c"define } ;"
declare i32 @printf(ptr, ...) nounwind
declare i32 @personality(...)

define internal fastcc { i32, i1 } @"a b"(i32 inreg %x, ptr byval(%pair) align 8, <2x i8> %v, %pair %s, %0 %packed) #0
    personality ptr @personality !limits !0 {
  %slot = alloca %pair, i32 2, align 4, addrspace(5)
  %1 = getelementptr inbounds %pair, ptr %0, i64 0, i32 1
  %wide = getelementptr i8, ptr %0, <2 x i8> %v
  %f = extractvalue %pair %s, 1, 0, 0
  %long = extractvalue %0 %packed, 1
  %t = insertvalue %pair %s, i32 %x, 0
  %lanes = icmp samesign ult <2 x i8> %v, splat (i8 3)
  %mixed = shufflevector <2 x i8> %v, <2 x i8> <i8 1, i8 poison>, <3 x i32> zeroinitializer
  %one = extractelement <3 x i8> %mixed, i32 0
  %yes = fcmp fast true float %f, 1.000000e+00
  %pick = select nnan i1 %yes, float %f, float 0x7FF0000000000000
  %old = atomicrmw volatile add ptr %1, i32 -1 syncscope("agent") seq_cst, align 4
  %both = cmpxchg weak ptr %1, i32 %old, i32 0 acq_rel monotonic
  %l = load atomic i32, ptr getelementptr inbounds (%pair, ptr @text, i64 1) unordered, align 4, !range !1
  %next = va_arg ptr %0, double
  %a = call i32 asm sideeffect "mov 50%", "=r,r"(i32 %"x") ; it is %x "quoted"
  tail call i32 (ptr, ...) @printf(ptr noundef @text, i8 %one) [ "deopt"(i32 %x) ]
  fence release
  switch i32 %2, label %"the end" [ i32 0, label %3
    ; between the cases
    i32 1, label %3
  ], !prof !2
  %r = invoke i32 @personality()
          to label %"the end" unwind label %pad
pad: %caught = landingpad { ptr, i32 }
          cleanup
          catch ptr null
  resume { ptr, i32 } %caught
  /* a comment
  ret void
  */
 "the end":
  %p = phi i32 [ 0, %ENTRY ],
               [ %r, %3 ]  %z = zext nneg i32 %p to i64
  ret { i32, i1 } %both }
define void @one() { ret void } define void @two() { call void @one() unreachable }
attributes #0 = { noinline "target-cpu"="znver3" }
!0 = !{i32 64, !"a, b"}
!1 = !{i32 0, i32 9}
!2 = !{!"branch_weights", i32 2, i32 3, i32 3}
""".replace("  %slot", "entry:\n  %slot").replace("%ENTRY", "%entry")


def parse(text, **options):
    return mirlog.parse(text, "in.ll", **options)


def test_any_layout_is_kept_and_understood():
    module = parse(EVERYTHING)
    assert module.text() == EVERYTHING
    assert ask(module, "function(_, Name)") == {"a b", "one", "two"}
    assert ask(module, "successor(From, To, _, P)") == {
        ("@a b:%entry", '@a b:%"the end"', 0x20000000),
        ("@a b:%entry", "@a b:%3", 0x60000000),
        ("@a b:%3", '@a b:%"the end"', 0x40000000),
        ("@a b:%3", "@a b:%pad", 0x40000000),
    }
    assert ask(module, 'parameter(R, _, N, Type), use(_I, R, _), opcode(_I, "call")') == {("%x", 0, "i32")}
    assert ask(module, "phi_input(_, _X, From), operand_text(_X, Value)") == {("@a b:%entry", "0"), ("@a b:%3", "%r")}
    lines = {str(row[0]): row[0].line for row in mirlog.Query("instr(I, _, _)").run(module).rows}
    assert [lines[name] for name in ("@a b:%3:0", "@a b:%pad:1", '@a b:%"the end":1', "@two:%0:1")] == [34, 39, 45, 47]


def types_and_uses(text):
    """What LLVM makes of each instruction: its opcode, its type, and how many of its operands are local values."""
    for function in binding.parse_assembly(text, binding.create_context()).functions:
        for each in (each for block in function.blocks for each in block.instructions):
            local = [o for o in each.operands if o.value_kind.name in ("instruction", "argument")]
            yield each.opcode, str(each.type).partition(" = type")[0], len(local)


def our_types_and_uses(module):
    body = 'opcode(I, Op), !is(I, "debug"), (result_type(I, T) ; !result_type(I, _), T = "void"), N = count : { use(I, _, X), !operand_flag(X, "debug-use") }'
    return [row[1:] for row in mirlog.Query(body).run(module).rows]


def test_types_and_uses_are_llvms():
    assert our_types_and_uses(parse(EVERYTHING)) == list(types_and_uses(EVERYTHING))


def test_attributes_callees_and_metadata():
    module = parse(EVERYTHING)
    assert ask(module, 'calling_convention(F, "fastcc"), function_target(F, Target, Cpu), return_type(F, T)') == {
        ("@a b", "x86_64", "znver3", "{ i32, i1 }")
    }
    assert ask(module, "function_attribute(_, Name, _)") == {"noinline", "target-cpu", "personality"}
    assert ask(module, "parameter_attribute(R, N, V)") == {
        ("%x", "inreg", ""),
        ("%0", "byval", "%pair"),
        ("%0", "align", "8"),
    }
    assert ask(module, 'function_metadata(_, "limits", N, Item)') == {(0, "64"), (1, "a, b")}
    assert ask(module, "callee(_, Name)") == {"printf", "personality", "one"}
    assert ask(module, "callee(_I, Name), callee_attribute(_I, A, _)") == {("printf", "nounwind")}
    assert ask(module, "operand_attribute(_X, A, _), operand_text(_X, T)") == {("noundef", "@text")}
    assert ask(module, "predicate(_, P)") == {"ult", "true", "add"}
    assert ask(module, "element_type(_, T)") == {"%pair", "i8"}
    assert ask(module, 'opcode(_I, "atomicrmw"), (instr_attribute(_I, N, V) ; instr_flag(_I, N), V = "flag")') == {
        ("volatile", "flag"), ("syncscope", '"agent"'), ("seq_cst", ""), ("align", "4")
    }  # fmt: skip
    assert ask(module, "annotation(_, Name, Node)") == {("range", "!1"), ("prof", "!2")}
    assert ask(module, "branch_weight(_, N, W)") == {(0, 2), (1, 3), (2, 3)}


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n  ", "\n\t").rstrip(),
        lambda text: text.replace("comment", "caf\udce9"),
    ],
)
def test_files_as_people_save_them(change):
    module, body = parse(change(EVERYTHING)), "use(I, R, _), opcode(I, Op)"
    assert module.text() == change(EVERYTHING)
    assert ask(module, body) == ask(parse(EVERYTHING), body)


def test_typed_pointers_are_read_as_opaque_ones():
    module = parse(
        "define void @f(i32 addrspace(1)* %p, void (i8)** %q) {\n  %f = load void (i8)*, void (i8)** %q\n  ret void\n}"
    )
    assert ask(module, "value_type(R, T)") == {("%p", "ptr addrspace(1)"), ("%q", "ptr"), ("%f", "ptr")}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("%y = addd i32 %x, 1", "3:8: error: expected instruction opcode"),
        ("%y = add i32 %z, 1", "3:16: error: use of undefined value '%z'"),
        ("%y = add i64 %x, 1", "3:16: error: '%x' defined with type 'i32' but expected 'i64'"),
        ("br label %nowhere", "3:12: error: use of undefined value '%nowhere'"),
        (f"%y = alloca {'[1 x ' * 300}i8{']' * 300}", r"3:1010: error: these brackets nest deeper than the limit"),
    ],
    ids=lambda text: text[:20],
)
def test_malformed_ir_gives_its_place_and_cause(line, message):
    with pytest.raises(mirlog.Error, match=f"in.ll:{message}"):
        parse(f"define void @f(i32 %x) {{\nentry:\n  {line}\n  ret void\n}}\n")


def test_a_message_that_cuts_a_character_in_half():
    with pytest.raises(mirlog.Error, match=r"in\.ll:1:21: error: unknown specifier"):
        parse('target datalayout = "é"')


def test_ir_that_makes_llvm_abort_gives_a_message_and_the_next_file_is_read():
    text = """declare <2 x i8> @llvm.masked.load.v2i8.p0(ptr, i32, <2 x i1>, <2 x i8>)
    define void @f(ptr %p, i32 %n) {
      %v = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %p, i32 %n, <2 x i1> poison, <2 x i8> poison)
      ret void
    }"""
    with pytest.raises(mirlog.Error, match=r"in\.ll: error: LLVM's reader stops on this file: Invalid alignment"):
        parse(text)
    assert parse(EVERYTHING).text() == EVERYTHING


def test_the_format_of_standard_input_goes_by_its_first_word():
    done = cli("query", "-", "-e", "function_form(_, Form)", "--format", "tsv", input=EVERYTHING)
    assert done.stdout == "Form\nll\n"


def test_bitcode_is_read_and_written(tmp_path):
    source = "define i32 @f(i32 %x) {\n  %y = add i32 %x, 1\n  ret i32 %y\n}\n"
    (tmp_path / "in.bc").write_bytes(binding.parse_assembly(source).as_bitcode())
    module = mirlog.read(tmp_path / "in.bc")
    assert module.text().endswith(source)
    assert str(binding.parse_bitcode(encode_bytes(module, "out.bc"))).endswith(source)
    (tmp_path / "cut.bc").write_bytes((tmp_path / "in.bc").read_bytes()[:200])
    with pytest.raises(mirlog.Error, match=r"cut\.bc: error: .*(bitcode cannot be read|reader stops)"):
        mirlog.read(tmp_path / "cut.bc")


@llvm.needs_shared
def test_hand_written_files():
    for path in sorted((llvm.SHARED / "llvm-tests").glob("*.ll")):
        module = mirlog.read(path)
        assert module.text() == path.read_text()
        assert our_types_and_uses(module) == list(types_and_uses(module.text()))


@settings(max_examples=300)
@given(st.data())
def test_any_white_space_between_tokens_gives_the_same_facts(data):
    gaps = list(re.finditer(r'"[^"]*"|;.*\n|/\*[^/]*/|(\s+)', EVERYTHING))
    text = EVERYTHING
    for gap in sorted(data.draw(st.sets(st.sampled_from([g.span() for g in gaps if g[1]]), max_size=8)), reverse=True):
        text = text[: gap[0]] + data.draw(st.sampled_from([" ", "\n", "\n\n", " ; %x\n", "\t"])) + text[gap[1] :]
    module, body = parse(text), "opcode(I, Op), (result_type(I, T) ; use(I, _R, _), value_type(_R, T))"
    assert module.text() == text
    assert ask(module, body) == ask(parse(EVERYTHING), body)
