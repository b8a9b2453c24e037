"""Expected rows are worked out by hand, or are what Soufflé 2.5 gives. docs/language.md has more examples."""

import math

import pytest

import mirlog
from mirlog import Variant
from mirlog.engine import Compilation
from mirlog.language import plain_request

LEAST = -(1 << 63)
PETS = ".type Cat <: symbol\n.type Dog <: symbol\n.type Pet = Cat | Dog\n.decl cat_(c: Cat)\n.decl dog(d: Dog)\n"


def rows(text, **options):
    found = mirlog.Datalog(text + "\n.output r", **options).run()["r"]
    return {row[0] if len(row) == 1 else row for row in found}


@pytest.mark.parametrize(
    ("kind", "expression", "expected"),
    [
        ("number", "1 + 2 * 3 - 4", 3),
        ("number", "-2 ^ 2", -4),
        ("number", "2 ^ 3 ^ 2", 512),
        ("number", "-7 / 2", -3),
        ("number", "-7 % 2", -1),
        ("number", f"{LEAST} / -1", LEAST),
        ("number", f"{LEAST} % (0 - 1)", 0),
        ("number", "9223372036854775807 + 1", LEAST),
        ("number", "0xffffffffffffffff", -1),
        ("number", "0b101 bor 2 band 3 bxor 1", 7),
        ("number", "1 bshl 65", 2),
        ("number", "-8 bshr 1", -4),
        ("number", "-8 bshru 60", 15),
        ("number", "bnot 0", -1),
        ("number", "(2 land 4) + (0 lor 0) + (3 lxor 5) + lnot 0", 2),
        ("number", "max(1, 5, 3) + min(2, -2)", 3),
        ("number", 'strlen("abc") + to_number("0x10") + to_number(2.9)', 21),
        ("unsigned", "0u - 1u", (1 << 64) - 1),
        ("unsigned", "(0u - 1u) / 2", (1 << 63) - 1),
        ("unsigned", "max(1u, 0u - 1u)", (1 << 64) - 1),
        ("float", "1 / 4", 0.25),
        ("float", "to_float(3) ^ 2.0 - -1.5", 10.5),
        ("float", "1.0 / 0.0", math.inf),
        ("symbol", 'cat("a", to_string(1), "\\t") + "b"', "a1\tb"),
        ("symbol", 'substr("hello", 1, 3)', "ell"),
        ("symbol", 'substr("hello", 9, 3)', ""),
        ("symbol", 'min("b", "ab")', "ab"),
        ("symbol", "to_string(1.5)", "1.500000"),
    ],
)
def test_functor(kind, expression, expected):
    assert rows(f".decl r(x: {kind})\nr({expression}).") == {expected}


CASES = {
    "range": ("r(X) :- X = range(5, 0, -2).", {5, 3, 1}),
    "range at the edge": ("r(X) :- X = range(9223372036854775806, 9223372036854775807, 5).", {(1 << 63) - 2}),
    "float range": (".decl r(x: float)\nr(X) :- X = range(1.0, -1.0).", {1.0, 0.0}),
    "negative zero": (".decl a, r(x: float)\na(0.0). r(X + 1) :- a(X), X = -0.0.", {1.0}),
    "guard before division": ("a(0). a(2). r(Y) :- Y = 6 / X, a(X), X != 0.", {3}),
    "guard by an atom": ("a(0). a(2). ok(2, 1). r(6 / X) :- a(X), ok(X, _).", {3}),
    "strings": ('a("ab1"). a("b"). r(X) :- a(X), match("[[:alpha:]]+\\\\d", X), contains("b", X), X < "b".', {"ab1"}),
    "nullary": ("a(). r(1) :- a(). r(2) :- !a().", {1}),
    "heads and disjunction": ("a(1). b(2). r(X), r(X + 10) :- a(X) ; b(X).", {1, 2, 11, 12}),
    "negated group": ("e(1, 2). e(3, 4). b(2). r(X) :- e(X, _), !(e(X, Y), b(Y)).", {3}),
    "double negation binds": ("a(1). r(X) :- !(!a(X)).", {1}),
    "empty aggregates": (".decl a(x: number)\nr(count : a(_)). r(1 + sum X : a(X)). r(min X : a(X)).", {0, 1}),
    "mean": (".decl r(x: float)\na(1). a(2). r(mean X : a(X)).", {1.5}),
    "witness": ('a("x", 2). a("y", 1). a("z", 1). r(W) :- _ = min V : a(W, V).', {"y", "z"}),
    "target hides": ("a(1). a(2). r(X, M) :- a(X), M = max X : a(X).", {(1, 2), (2, 2)}),
    "sum over one atom": ("a(1, 5). a(2, 5). r(sum Y : a(_, Y)).", {10}),
    "sum over a join": ("a(1, 5). a(2, 5). b(5). r(sum Y : { a(_, Y), b(Y) }).", {5}),
    "count over a join": ("a(1, 5). a(2, 5). b(5). r(count : { a(_, Y), b(Y) }).", {1}),
    "count by a named variable": ("a(1, 5). a(2, 5). b(5). r(count : { a(_X, Y), b(Y) }).", {2}),
    "count over nothing but wildcards": ("a(1). a(2). r(count : { a(_), a(1) }).", {1}),
    "count over a repeated variable": ("a(1, 1, 5). a(1, 1, 6). r(count : a(X, X, _)).", {1}),
    "count over a repeated atom": ("a(1, 5). a(1, 6). r(count : { a(_X, _), a(_X, _) }).", {2}),
    "count with a range": ("a(1). a(2). r(count : { a(_), _N = range(0, 3) }).", {3}),
    "count with a list": ("a(1, 5). a(2, 5). r(count : { a(_, Y), Y in [5] }).", {2}),
    "count by a record's field": (
        ".type P = [x: number]\n.decl a(p: P)\na([1]). a([2]). b(1). r(count : { a([_]), b(_) }).",
        {2},
    ),
    "count with an inline test": (
        ".decl next(a: number, b: number) inline\nnext(X, X + 1) :- X < 2.\na(1). a(2). r(count : { a(X), next(X, _) }).",
        {1},
    ),
    "records without a type": ('r(X) :- [X, ["a"]] = [1, ["a"]], [X, 2] != [1, 3]. r(2) :- [1, 2] != [1, 2].', {1}),
    "addresses": ("r(1.0.0.1). r(255.255.255.255).", {16777217, -1}),
    "hexadecimal float": ('r(to_float("-0x1F")). r(to_float("0x1.8p1")).', {-31.0, 3.0}),
    "line ends in a match": (
        'a("a\\n"). a("a\\r"). a("ab"). r(X) :- a(X), match("a.|a$\\n|[]a", X), match("[^]*", X).',
        {"ab"},
    ),
    "negated subtype": (PETS + 'cat_("tom"). cat_("rex"). dog("rex"). r(X) :- cat_(X), !dog(X).', {"tom"}),
    "negation does not narrow": (
        PETS + '.decl pet(p: Pet)\npet("tom"). other(X) :- pet(X), !dog(X). cat_(X) :- other(X). r(X) :- cat_(X).',
        {"tom"},
    ),
    "computed value fits any subtype": (
        PETS + '.decl r(c: Cat, d: Dog)\nr(S, S) :- S = cat("k", "7") ; S = "k".',
        {("k7", "k7"), ("k", "k")},
    ),
    "disjunction counts once": ("a(1). a(2). a(3). r(count : { a(X), (X < 3 ; X < 2) }).", {2}),
    "list": (
        ".type L = [h: number, t: L]\n.decl r(x: L)\nr([1, nil]). r([H + 1, [H, T]]) :- r([H, T]), H < 2.",
        {(1, None), (2, (1, None))},
    ),
    "sum type": (
        '.type T = Leaf {} | Node {l: T, v: symbol}\n.decl r(x: T)\nr($Leaf()). r($Node(X, "a")) :- r(X), X = $Leaf().',
        {Variant("Leaf"), Variant("Node", (Variant("Leaf"), "a"))},
    ),
    "eqrel": (".decl e(a: number, b: number) eqrel\ne(1, 2). e(3, 2). e(7, 7). r(X) :- e(1, X).", {1, 2, 3}),
    "choice": (
        ".decl c(a: number, b: number) choice-domain a, b\nc(X, Y) :- X = range(0, 3), Y = range(0, 3).\nr(count : c(_, _)).",
        {3},
    ),
    "subsumption": (
        ".decl r(n: number, d: number)\ne(0, 1, 5). e(0, 2, 1). e(2, 1, 1). e(1, 0, 1).\n"
        "r(0, 0). r(Y, D + W) :- r(X, D), e(X, Y, W).\nr(X, A) <= r(X, B) :- B <= A.",
        {(0, 0), (1, 2), (2, 1)},
    ),
    "max through recursion": (
        "e(0, 1). e(1, 2). e(0, 2). r(0, 0). r(Y, max D + 1) :- r(X, D), e(X, Y).",
        {(0, 0), (1, 1), (2, 2)},
    ),
    "inline leaves variables open": (
        ".decl next(a: number, b: number) inline\nnext(X, X + 1).\nr(Y) :- next(4, Y), !next(Y, 0).",
        {5},
    ),
    "inline in a count": (
        ".decl some(a: number) inline\ne(1, 1). e(1, 2). some(X) :- e(X, _).\nr(count : some(_)). r(count : { e(X, 2), some(X) }).",
        {1},
    ),
    "size limit": ("r(1). r(X + 1) :- r(X).\n.limitsize r(n=4)", {1, 2, 3, 4}),
    "size limit ends a whole round": ("r(1). r(2 * X), r(2 * X + 1) :- r(X).\n.limitsize r(n=4)", set(range(1, 8))),
    "size limit under a lookup": (
        "e(X, X + 1) :- X = range(0, 5).\np(X, Y) :- e(X, Y).\np(X, Z) :- p(X, Y), e(Y, Z).\n"
        ".limitsize p(n=6)\nr(Y) :- p(0, Y).",
        {1, 2},
    ),
    "size limit leaves the first rows": ("r(1). r(2). r(X + 2) :- r(X).\n.limitsize r(n=1)", {1, 2}),
    "recursive inline": (".decl r(a: number) inline\nr(0). r(X + 1) :- r(X), X < 2.", {0, 1, 2}),
    "hints": (
        '.pragma "magic-transform" "*"\n.decl e, r(a: number) brie magic\ne(1). r(X) :- e(X), e(X).\n.plan 0:(2,1)',
        {1},
    ),
    "component": (
        ".comp Base<T> { .decl v(x: T) overridable\n v(1). }\n.comp Sub : Base<number> { .override v\n v(2). }\n"
        ".init a = Base<number>\n.init b = Sub\nr(X, Y) :- a.v(X), b.v(Y).",
        {(1, 2)},
    ),
    "instances keep undeclared relations apart": (
        ".comp C { .decl given(x: number)\n twice(2 * X) :- given(X). }\n.init a = C\n.init b = C\n"
        "a.given(1). b.given(2). r(X) :- a.twice(X).",
        {2},
    ),
    "keys": ('.type K <: number\nk(new K(1, "a")). k(new K(1, "a")). k(new K(2, "a")). r(count : k(_)).', {2}),
    "autoinc": ("a(1, 1). a(1, 2). n(autoinc()) :- a(_, _). r(count : n(_)).", {2}),
    "macro": ("#define TWICE(x) ((x) * 2)\n#ifdef TWICE\nr(TWICE(3)).\n#else\nr(0).\n#endif", {6}),
    "words that are keywords only in their place": ("new(1). in(2). r(X) :- new(X) ; in(X).", {1, 2}),
}


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    text, expected = CASES[name]
    assert rows(text) == expected


def test_the_two_zeros():
    holds = [
        "plus(V), plus(-V)",
        "plus(V), plus(min(-V, V))",
        "plus(V), plus(W), W = -V",
        "W = -V, plus(W), plus(V)",
        "minus(0.0)",
        "minus(V), V = 0.0",
        "plus(V), !minus(V)",
        "!minus(0.0)",
    ]
    fails = ["plus(V), minus(V)", "plus(V), minus(W), V = W", "plus(V), V != -V"]
    rules = "".join(f'r("{body}") :- {body}.\n' for body in holds + fails)
    assert rows(f"plus(0.0). minus(-V) :- plus(V).\n{rules}") == set(holds)


def test_a_negation_may_not_mix_up_the_shipped_types():
    with pytest.raises(mirlog.Error, match=r"'I' has the type Instr, but the column .* has the type Block"):
        mirlog.Query("opcode(I, _), !edge(I, _)")


@pytest.mark.parametrize("make", [mirlog.Datalog, lambda text: mirlog.Query("r(X)", text=text)])
def test_a_functor_without_a_definition_is_refused_before_the_run(make):
    with pytest.raises(mirlog.Error, match="the functor 'f' has no definition"):
        make(".functor f(): number\nr(@f()).\n.output r")


def test_a_functor_that_no_output_needs_may_lack_a_definition():
    assert rows(".functor f(): number\nunused(@f()). r(1).") == {1}


def test_parameters_take_the_kind_of_their_default():
    text = '.param n = -1\n.param s = "a"\nr(n, s).'
    assert rows(text) == {(-1, "a")}
    assert rows(text, settings={"n": "7", "s": 8}) == {(7, "8")}


def test_user_functors():
    text = '.functor repeat(text: symbol, times: number): symbol\nr(@repeat("ab", N)) :- N = range(1, 3).'
    assert rows(text, functors={"repeat": lambda text, times: text * times}) == {"ab", "abab"}
    with pytest.raises(KeyError, match="mine"):
        rows(text, functors={"repeat": lambda *_: {}["mine"]})
    with pytest.raises(mirlog.Error, match="returned None, which is not a symbol"):
        rows(text, functors={"repeat": lambda *_: None})


def test_values_of_every_type_come_back_as_given():
    program = mirlog.Datalog("""
        .type P = [a: symbol, b: P]
        .type S = A {x: float} | B {}
        .decl r(n: number, u: unsigned, f: float, s: symbol, p: P, v: S) input output
    """)
    given = {
        (LEAST, (1 << 64) - 1, -0.5, "é\n", ("x", ("y", None)), Variant("A", (2.0,))),
        (0, 0, 0.0, "", None, Variant("B")),
    }
    assert program.run({"r": given})["r"] == given
    with pytest.raises(mirlog.Error, match="do not fit its columns"):
        program.run({"r": [("one", 0, 0.0, "", None, Variant("B"))]})


def test_imports_offer_what_they_declare_and_hide_the_rest(tmp_path):
    (tmp_path / "lib.dl").write_text(".param k = 1\n.decl public(x: number)\nhelper(k). public(X) :- helper(X).")
    (tmp_path / "part.dl").write_text(".once\n.decl part(x: number)\npart(5).")
    main = tmp_path / "main.dl"
    main.write_text(
        '.import "lib.dl"\n.include "part.dl"\n.include "part.dl"\nhelper(9). r(X) :- public(X) ; part(X).\n.output r'
    )
    assert mirlog.Datalog(main).run() == {"r": {(1,), (5,)}}
    assert mirlog.Datalog(main, settings={"k": 2}).run() == {"r": {(2,), (5,)}}


def test_a_program_pays_only_for_what_it_uses():
    """An unused feature leaves no trace in the generated code."""
    plain = "e(1, 2). r(X, Z) :- e(X, Y), e(Y, Z).\n.output r\n"
    unused = '.type L = [h: symbol, t: L]\n.decl l(x: L)\nl([cat("a", "b"), nil]).\n.decl q(a: number, b: number) eqrel\nq(1, 2).'
    assert Compilation(plain_request(plain + unused, None)).show("llvm") == Compilation(
        plain_request(plain, None)
    ).show("llvm")


def test_a_negated_group_owns_a_variable_that_only_one_of_its_alternatives_repeats():
    rules = "f(1, 2, 4). r(N) :- N = range(0, 7), !(f(1, A, B), (N <= A ; N > B)).\n.output r"
    assert mirlog.Datalog(rules).run() == {"r": {(3,), (4,)}}


def test_substr_and_strlen_count_characters():
    texts = ["", "a", "plain text", "é€😀a\né", "caf\udce9 \udcb5m"]  # The last has bytes of Latin-1.
    program = mirlog.Datalog(
        ".decl w(text: symbol) input\n.output r\n"
        "r(X, From, N, substr(X, From, N), strlen(X)) :- w(X), From = range(-1, 12), N = range(-1, 12)."
    )
    ranges = [(start, n) for start in range(-1, 12) for n in range(-1, 12)]
    expected = {(x, s, n, "" if s < 0 else x[s:] if n < 0 else x[s : s + n], len(x)) for x in texts for s, n in ranges}
    assert program.run({"w": [(text,) for text in texts]})["r"] == expected
