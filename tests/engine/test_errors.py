import re

import pytest

import mirlog

CASES = [  # The program, with « before the place that the message points at, and part of the message.
    ("a(X) :- b(X) «c(X).", "expected ',', '.' or ';', but found 'c'"),
    ("a(1, «).", "expected a value"),
    ('a(«"open).', "this string is never closed"),
    ("a(1).\n«/* open", "this comment is never closed"),
    ("a(1)«", "found the end of the file"),
    ("a(«“x”).", "unexpected character"),
    ("«.lattice L<> {}", "the directive '.lattice' is not supported"),
    (".decl a(x: number)\n.limitsize «a(m=1)", "give the number of rows"),
    (".decl b = «debug_delta(a)", "debug_delta is not supported"),
    ("a(X) :- X = «@@f Y : 0, { b(Y) }.", "a user-defined aggregate is not supported"),
    ('.pragma «"provenance" "explain"', 'the pragma "provenance" is not supported'),
    ("a(«recursive_iteration_cnt()).", "not supported"),
    ('@[«colour = "red"]\na(1).', "the annotation 'colour' is not supported"),
    ('a(«"\\d").', "unknown escape"),
    ("edge(1, 2).\npath(X) :- «edgee(X, _).", "unknown relation 'edgee'; did you mean 'edge'?"),
    (".decl a(x: «numbr)", "unknown type 'numbr'; did you mean 'number'?"),
    (".decl a(x: number)\n.decl «a(y: number)", "declared twice"),
    (".decl a(x: number)\nb(X) :- «a(X, X).", "'a' has 1 column (x), not 2"),
    (".decl a(x: number)\nb(X) :- a{«y: X}.", "'a' has no column 'y'"),
    (".decl a(x: number, y: number)\n«a{x: 1}.", "no value for the column 'y'"),
    ('.decl a(x: number)\na(«"s").', "this is a symbol, but the column 'x' of 'a' is a number"),
    ('a("s"). b(«X * 2) :- a(X).', "'X' is a symbol, but '*' needs a number"),
    (".type A <: number\n.type B <: number\n.decl a(x: A)\n.decl b(x: B)\nc(X) :- a(X), b(«X).", "has the type A, but"),
    (".type T <: «T", "defined by itself"),
    (".type P = [a: number]\n.decl p(x: P)\np(«[1, 2]).", "'P' takes 1 value, not 2"),
    ("a(«99999999999999999999).", "does not fit in a 64-bit number"),
    ("b(1). a(«Y) :- b(_).", "nothing gives 'Y' a value"),
    ("b(1). a(1) :- !b(«X).", "nothing gives 'X' a value"),
    ("b(1). a(Y) :- b(Y), Y = «X + 1.", "nothing gives 'X' a value"),
    ("a(«_).", "'_' has no value here"),
    (
        "n(1). a(X) :- n(X), !«b(X).\nb(X) :- c(X).\nc(X) :- a(X).",
        "depends on itself through this negation: a -> b -> c -> a",
    ),
    ("a(1). a(count : «a(_)).", "depends on itself through this aggregate: a -> a"),
    ("d(0, 0). d(1, min D) :- d(_, D), «D > 3.", "still improving"),
    ("d(0, 0). d(1, min 5 «- D) :- d(_, D).", "still improving"),
    ("a(min 1).\na(«max 2).", "already keeps"),
    (".comp C : «C {}\n.init c = C", "extends itself"),
    ("e(1, 2). a(X) :- «dominators[e](X, _).", "unknown graph operator"),
    (".import «cfg.dominator", "did you mean 'cfg.dominators'?"),
    ('.include «"missing.dl"', "cannot read"),
    ('a(1).\n«#include "missing.dl"', "missing.dl"),
    ("a(I) :- I ~ «`S_NOP`.", "not available in plain Datalog"),
    ("a(" + "(" * 99 + "«" + "(" * 5000 + "1" + ")" * 5099 + ").", "nest more than 100 deep"),
    ("e(1).\n«a(1) :- " + ", ".join(["e(1)"] * 900) + ".", "over 200 atoms"),
    ("«a(1) :- " + ", ".join(["a(1)"] * 40) + ".", "over 32 recursive atoms"),
    ("«a(1) :- " + ", ".join(["(a(1) ; a(2))"] * 40) + ".", "over 1024 alternatives"),
]


@pytest.mark.parametrize(("marked", "message"), CASES, ids=[message[:40] for _, message in CASES])
def test_message_and_place(marked, message):
    before = marked.partition("«")[0].split("\n")
    with pytest.raises(mirlog.Error) as raised:
        mirlog.Datalog(marked.replace("«", ""))
    (first, *_) = (d for d in raised.value.diagnostics if d.severity == "error")
    assert message in first.message
    if "end of the file" not in message:
        assert first.span[:3] == ("<rules>", len(before), len(before[-1]) + 1)


def errors(text):
    with pytest.raises(mirlog.Error) as raised:
        mirlog.Datalog(text)
    return [(d.span.line, d.severity) for d in raised.value.diagnostics]


def test_one_run_reports_all_independent_errors():
    text = 'a(1).\nb(X) :- missing(X).\nc(Y) :- a(_).\nd(X) :- a(X), X = "s".\ne(X) :- a(X), !e(X).\nf(1) :- a(1, 2).'
    assert errors(text) == [(line, "error") for line in (2, 3, 4, 5, 6)]


def test_syntax_errors_do_not_hide_later_ones():
    assert errors("a(1.\nb(2).\n.comp C {\n  .decl c(x number)\n}\nd(,).") == [(1, "error"), (4, "error"), (6, "error")]


def test_the_caret_stands_under_the_cause_also_behind_a_tab():
    with pytest.raises(mirlog.Error) as raised:
        mirlog.Datalog("a(1).\n\tb(X) :- aa(X).")
    assert (
        str(raised.value)
        == "<rules>:2:10: error: unknown relation 'aa'; did you mean 'a'?\n\tb(X) :- aa(X).\n\t        ^"
    )


def test_a_lone_variable_gets_a_warning_unless_it_starts_with_an_underscore():
    (warning,) = mirlog.Datalog("e(1, 2). a(X) :- e(X, Typo), e(X, _meant).").warnings
    assert (warning.severity, warning.span.column) == ("warning", 23)
    assert "'Typo' is used only once" in warning.message


def test_an_error_in_a_preprocessed_file_names_that_file_and_line(tmp_path):
    (tmp_path / "part.dl").write_text("#define ONE 1\n\n\nb(ONE) :- nothing(1).\n")
    (tmp_path / "main.dl").write_text('a(1).\n#include "part.dl"\nc(X) :- gone(X).\n')
    with pytest.raises(mirlog.Error) as raised:
        mirlog.Datalog(tmp_path / "main.dl")
    assert sorted(re.findall(r"(\w+\.dl:\d+):\d+: error", str(raised.value))) == ["main.dl:3", "part.dl:4"]


@pytest.mark.parametrize("chain", ["1" + " + 1" * 20_000, "- " * 20_000 + "X", "lnot " * 5000 + "1"])
def test_an_endless_expression_is_refused(chain):
    with pytest.raises(mirlog.Error, match="nests more than"):
        mirlog.Datalog(f"a({chain}).")


def test_a_macro_that_doubles_forty_times_is_refused():
    macros = "".join(f"#define A{n + 1} A{n} + A{n}\n" for n in range(40))
    with pytest.raises(mirlog.Error, match="expand without end"):
        mirlog.Datalog(f"#define A0 1\n{macros}a(A40).")
