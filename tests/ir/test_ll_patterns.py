"""Patterns of LLVM IR as people write them: by value, nested, commutative, and without types."""

import pytest

import mirlog

from helpers import ask


def function(body, parameters="i32 %x, i32 %y", rest=""):
    return mirlog.parse(f"define void @f({parameters}) {{\n{body}\n  ret void\n}}\n{rest}", "in.ll")


def results(module, pattern):
    return ask(module, f"_I ~ `{pattern}`, result(_I, R)")


CONSTANTS = function(
    """
  %low = and i128 %w, 18446744073709551615
  %all = and i128 %w, 340282366920938463463374607431768211455
  %byte = and i8 %b, 255
  %word = and i32 %x, 255
  %splat = and <2 x i8> %v, splat (i8 -1)
  %listed = and <2 x i8> %v, <i8 255, i8 -1>
  %mixed = and <2 x i8> %v, <i8 -1, i8 0>
  %zero = and <2 x i8> %v, zeroinitializer
  %one = fmul float %r, 1.000000e+00
  %half = fmul half %h, 0xH3C00
  %minus = fmul float %r, -0.0""",
    "i128 %w, i8 %b, i32 %x, <2 x i8> %v, float %r, half %h",
)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("and _, -1", {"%all", "%byte", "%splat", "%listed"}),
        ("and _ _, 255", {"%byte", "%word", "%splat", "%listed"}),
        ("and i128 _, 18446744073709551615", {"%low"}),
        ("and _, 0", {"%zero"}),
        ("fmul _, 1.0", {"%one", "%half"}),
        ("fmul _, 0.0", set()),
    ],
)
def test_a_number_matches_by_value(pattern, expected):
    assert results(CONSTANTS, pattern) == expected


def test_an_immediate_is_signed_at_its_width():
    expected = {("%all", -1), ("%byte", -1), ("%word", 255), ("%splat", -1), ("%listed", -1), ("%zero", 0)}
    assert ask(CONSTANTS, "_ ~ `{R:reg} = and _, {N:imm}`") == expected


def test_a_template_builds_a_splat(tmp_path):
    rules = tmp_path / "p.dl"
    rules.write_text("""
        replace(I, `{R} = shl {T} {X}, 3`) :- I ~ `{R} = mul {T} {X}, 8`.
        set_operand(Y, `0`) :- _ ~ `or _, {Y}`.""")
    module = function("%a = mul <2 x i8> %v, splat (i8 8)\n%b = or <2 x i8> %a, %v", "<2 x i8> %v")
    text = mirlog.Pipeline(rules).run(module).module.text()
    assert "%a = shl <2 x i8> %v, splat (i8 3)\n%b = or <2 x i8> %a, zeroinitializer" in text.replace("\n  ", "\n")


TREES = function("""
  %s = shl nsw i32 %x, 2
  %a = add i32 %s, %y
  %b = add i32 %y, %s
  %c = add i32 %s, %x
  %d = sub i32 %x, %x
  %e = icmp slt i32 0, %s
  %g = mul i32 0, %y""")


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("add (shl _, 2), _", {"%a", "%c"}),
        ("commutative add i32 (shl nsw i32 _, 2), %y", {"%a", "%b"}),
        ("add (shl nuw _, 2), _", set()),
        ("add (shl {_X}, _), {_X}", {"%c"}),
        ("_ i32 {_X}, {_X}", {"%d"}),
        ("commutative icmp sgt (shl ...), 0", {"%e"}),
        ("commutative icmp slt (shl ...), 0", set()),
        ("commutative _ i32 _, 0", {"%g"}),
    ],
)
def test_nested_and_commutative(pattern, expected):
    assert results(TREES, pattern) == expected


def test_holes_in_a_nested_pattern():
    assert ask(TREES, "_ ~ `{Op} (shl {X:reg}, {N:imm}), %y`") == {("add", "%x", 2)}


def test_any_opcode_with_a_type_behind_to_is_a_cast():
    body = "%cast = ptrtoint ptr %p to i32\n%load = load i32, ptr %p\n%call = call i32 %p()\n%same = freeze i32 %x"
    assert results(function(body, "ptr %p, i32 %x"), "{_Op} {_T} {_X} to i32") == {"%cast"}


def test_two_patterns_that_share_a_hole_read_the_same_value():
    module = function("%a = add i32 %x, 1\n%b = mul i32 %x, 1\n%c = mul i32 %y, 1\n%d = mul i32 %x, 2")
    assert ask(module, "_ ~ `add {_X}, {_Y}`, _ ~ `{R:reg} = mul {_X}, {_Y}`") == {"%b"}
    assert ask(module, "!_ ~ `add {_X}, _`, _ ~ `{R:reg} = mul {_X}, _`") == {"%c"}


def test_a_hole_for_the_remaining_operands(tmp_path):
    rules = tmp_path / "p.dl"
    rules.write_text("""
        replace(I, `call void (...) @h(i8 0, {Rest})`) :- I ~ `call void @g(_, {Rest:rest})`.
        replace(I, `{R} = getelementptr {T}, ptr null, {Rest}`) :- I ~ `{R} = getelementptr {T}, %p, {Rest:rest}`.""")
    calls = "call void (...) @g(i32 1)\ncall void (...) @g(i32 1, i32 noundef %x, ptr align 4 null)"
    module = function(
        f"{calls}\n%q = getelementptr [2 x i8], ptr %p, i32 %x, i8 1", "ptr %p, i32 %x", "declare void @g(...)"
    )
    assert list(map(str.strip, mirlog.Pipeline(rules).run(module).module.text().split("\n")))[1:4] == [
        "call void (...) @h(i8 0)",
        "call void (...) @h(i8 0, i32 noundef %x, ptr align 4 null)",
        "%q = getelementptr [2 x i8], ptr null, i32 %x, i8 1",
    ]


def test_a_template_may_have_a_hole_for_its_opcode(tmp_path):
    rules = tmp_path / "p.dl"
    rules.write_text('replace(I, `{R} = {Op} {T} {Y}, {N}`) :- I ~ `{R} = {Op} {T} {N:imm}, {Y}`, is(I, "commutable").')
    assert "%g = mul i32 %y, 0" in mirlog.Pipeline(rules).run(TREES).module.text()


def test_bundles_are_no_arguments():
    module = mirlog.parse("""declare void @g(i32)
    define void @f(i32 %x) personality ptr null {
    e:
      call void @g(i32 %x) [ "a"(i32 1), "b"(i32 2, i32 3) ]
      invoke void @g(i32 4) [ "deopt"(i32 7) ] to label %done unwind label %pad
    pad:
      %p = landingpad i32 cleanup
      br label %done
    done:
      ret void
    }""")
    assert ask(module, "_ ~ `call void @g(i32 {A:text})`") == {"%x"}
    assert ask(module, "I ~ `call void @g(i32 _, i32 _, ...)`") == set()
    assert ask(module, '_ ~ `call void @g(_) [ "b"(i32 _, i32 {N:imm}) ]`') == {3}
    assert ask(module, "_ ~ `invoke void @g(...) to label _ unwind label {Pad:text}`") == {"%pad"}
    inputs = {("a", 0, 1), ("b", 0, 2), ("b", 1, 3), ("deopt", 0, 7)}
    assert ask(module, "bundle_input(_, Tag, N, _X), operand_imm(_X, Value)") == inputs


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("add i8 _, 256", "no operand of the type i8 is 256"),
        ("fadd float _, 0", "no operand of the type float is 0"),
        ("add i32 _, true", "no operand of the type i32 is true"),
        ("br label {B:reg}", "no operand of the type label"),
        ("fadd i32 _, _", "fadd takes no operand of the type i32"),
        ("and nsw _, _", "and never has the flag 'nsw'"),
        ("{R} = store _, _", "has no result"),
        ("add (store _, _), _", "has no result"),
        ("add (shll _, _), _", "unknown opcode 'shll'; did you mean 'shl'"),
        ("load _, ptr _, algin 4", "unknown keyword 'algin'; did you mean 'align'"),
        ("add _, {Others:rest}", "must end the arguments of a call"),
        ("commutative sub _, 0", "cannot change places"),
    ],
)
def test_a_pattern_that_can_never_match(pattern, message):
    with pytest.raises(mirlog.Error, match=message):
        mirlog.Query(f"_ ~ `{pattern}`")


@pytest.mark.parametrize("body", ['predicate(I, "equal")', 'global_value{id: G, linkage: "static"}'])
def test_a_string_that_can_never_match(body):
    with pytest.raises(mirlog.Error, match=r"is no (predicate|linkage) that mirlog knows"):
        mirlog.Query(body)
