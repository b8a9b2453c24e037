"""Rules that are quadratic or worse under a careless plan. The profile counts their work, so nothing here is timed."""

import itertools
import operator
import random
from collections import defaultdict

import pytest

import mirlog
from mirlog.engine import Compilation, Profile, profiled
from mirlog.language import plain_request

PAIRS = ".decl edge(a: number, b: number) input\n.output r\n"
LEAST, GREATEST = -(1 << 63), (1 << 63) - 1


def run(text, **facts):
    """The rows of r, and the most solutions that a step of a last plan had."""
    with profiled(profile := Profile()):
        rows = mirlog.Datalog(text).run(facts)["r"]
    steps = [actual for each in profile.longest.values() for _, actual, _ in each.steps]
    return rows, max(*steps, *profile.rows.values())


def pairs(count, firsts, seconds):
    rng = random.Random(count)
    return {(rng.randrange(firsts), rng.randrange(seconds)) for _ in range(count)}


def grouped(rows):
    groups = defaultdict(set)
    for key, value in rows:
        groups[key].add(value)
    return groups


def reached(edges, start):
    successors, found, queue = grouped(edges), set(), [start]
    for node in queue:
        queue += successors[node] - found
        found |= successors[node]
    return found


def test_a_small_relation_goes_first_wherever_it_is_written():
    edges = pairs(100_000, 5000, 5000)
    rows, work = run(PAIRS + "w(7).\nr(A) :- edge(A, B), edge(B, C), edge(C, D), w(D), A < D * 999.", edge=edges)
    sources, expected = grouped((b, a) for a, b in edges), {7}
    for _ in range(3):
        expected = {source for node in expected for source in sources[node]}
    assert rows == {(a,) for a in expected}
    assert work <= len(edges)


@pytest.mark.parametrize("test", ["U <= D + 20", "U - D <= 20", "D - U >= -20", "U + -20 <= D", "U = range(D, D + 21)"])
def test_a_window_behind_a_key(test):
    uses = pairs(30_000, 4, 60_000)
    rows, work = run(PAIRS + f"r(K, D, U) :- edge(K, D), edge(K, U), U > D, {test}.", edge=uses)
    assert rows == {(k, d, u) for k, d in uses for u in range(d + 1, d + 21) if (k, u) in uses}
    assert work < 25 * len(uses)


@pytest.mark.parametrize("extremes", [[], [LEAST, LEAST + 5, GREATEST - 5, GREATEST]], ids=["small", "extreme"])
def test_a_bound_from_a_difference_allows_for_wrapping(extremes):
    values = [-30, -9, 0, 5, 12, 40, *extremes]
    rows, _ = run(".decl n(x: number) input\nr(A, B) :- n(A), n(B), B - A <= 10.\n.output r", n=[(v,) for v in values])
    assert rows == {(a, b) for a in values for b in values if (b - a - LEAST) % (1 << 64) + LEAST <= 10}


@pytest.mark.parametrize(
    "rule",
    [
        "r(K, D, U) :- edge(K, D), U = min X : { edge(K, X), X > D }.",
        "r(K, D, min U) :- edge(K, D), edge(K, U), U > D.",
        "r(K, D, U) :- edge(K, U), D = max X : { edge(K, X), X < U }.",
    ],
)
def test_the_next_use_is_sought(rule):
    uses = pairs(20_000, 4, 1 << 40)
    rows, work = run(PAIRS + rule, edge=uses)
    ordered = sorted(uses)
    assert rows == {(k, d, u) for (k, d), (key, u) in itertools.pairwise(ordered) if k == key}
    assert work < 3 * len(uses)


def test_triangles_do_not_walk_a_hub_for_each_of_its_edges():
    edges = pairs(4000, 4000, 4000) | {pair for n in range(1, 4000) for pair in [(0, n), (n, 0)]}
    rows, work = run(PAIRS + "r(A, B, C) :- edge(A, B), edge(B, C), edge(C, A).", edge=edges)
    successors, sources = grouped(edges), grouped((b, a) for a, b in edges)
    assert rows == {(a, b, c) for a, b in edges for c in successors[b] & sources[a]}
    assert work < 10 * len(edges)


@pytest.mark.parametrize(
    "closure",
    [
        "path(A, B) :- edge+(A, B).",
        "path(A, C) :- edge(A, C) ; edge(A, B), path(B, C).",
        "path(A, C) :- edge(A, C) ; path(A, B), path(B, C).",
    ],
)
@pytest.mark.parametrize("forward", [True, False], ids=["from", "to"])
def test_a_closure_with_one_end_known_is_not_built(closure, forward):
    """Whole, it would take over 100 MB even as bits."""
    edges = pairs(90_000, 30_000, 30_000) | {(1, 2), (2, 1), (2, 3), (4, 2)}
    text = f"{PAIRS}{closure}\nend(1).\nr(X) :- end(E), path({'E, X' if forward else 'X, E'})."
    rows = mirlog.Datalog(text, limits=mirlog.Limits(memory=50 << 20)).run({"edge": edges})["r"]
    assert rows == {(x,) for x in reached(edges if forward else {(b, a) for a, b in edges}, 1)}
    assert len(rows) > 25_000


def test_a_helper_of_all_pairs_is_computed_for_those_that_are_asked():
    text = "before(I, J) :- edge(B, I), edge(B, J), I < J.\nr(I, J) :- edge(_, I), J = 40000 - I, !before(I, J)."
    rows, work = run(PAIRS + text, edge={(n % 2, n) for n in range(30_000)})
    assert rows == {(i, 40_000 - i) for i in range(30_000) if not 10_000 < i < 20_000}
    assert work < 30_000**2 / 100


def test_a_helper_of_all_pairs_is_taken_into_its_reader():
    """The pairs that `edge` gives I and J are far too many to restrict `later` to."""
    text = "later(I, J) :- edge(I, _), edge(J, _), I < J.\nr(I) :- edge(I, R), edge(J, R), later(I, J)."
    rows, work = run(PAIRS + text, edge={(n, n % 8) for n in range(30_000)})
    assert rows == {(i,) for i in range(30_000 - 8)}
    assert work < 30_000**2 / 100


@pytest.mark.parametrize("equation", ["B - A = 4", "A - B = -4", "A + 4 = B", "B + -4 = A"])
def test_an_equation_is_solved_for_a_lookup(equation):
    addresses = pairs(5000, 2, 20_000)
    rows, work = run(PAIRS + f"r(K, A, B) :- edge(K, A), edge(K, B), {equation}.", edge=addresses)
    assert rows == {(k, a, a + 4) for k, a in addresses if (k, a + 4) in addresses}
    assert work <= len(addresses)


def test_paths_that_meet_are_followed_once():
    edges = {(a, b) for a in range(100) for b in range(100) if (a + b) % 3}
    rows, work = run(PAIRS + "r(A + E) :- edge(A, B), edge(B, C), edge(C, D), edge(D, E).", edge=edges)
    assert rows == {(n,) for n in range(199)}
    assert work < 100**3


def test_the_dense_column_is_packed():
    """By the rules it would be a definition's value, but each of those has a word to itself. Blocks are neighbours."""
    text = """
        reaches(B, V * 1000, V * 64) :- V = range(0, 4000), B = V % 7.
        reaches(C, V, W) :- reaches(B, V, W), edge(B, C).
        r(B, count : reaches(B, _, _)) :- edge(B, _), B % 500 = 0.
        r(-1, N) :- N = count : { reaches(_, _, _) }.
    """
    program = mirlog.Datalog(PAIRS + text, limits=mirlog.Limits(memory=40 << 20))
    rows = program.run({"edge": [(n, n + 1) for n in range(1001)]})["r"]
    assert rows == {(0, 572), (500, 4000), (1000, 4000), (-1, sum(1002 - v % 7 for v in range(4000)))}


def test_an_equivalence_is_not_stored_as_pairs():
    text = ".decl same(a: number, b: number) eqrel\nsame(A, B) :- edge(A, B).\nr(X) :- same(X, 0), !same(X, 1)."
    rows, work = run(PAIRS + text, edge={(n, n + 2) for n in range(50_000)})
    assert rows == {(n,) for n in range(0, 50_002, 2)}
    assert work < 20 * 50_000


@pytest.mark.parametrize(("first", "second"), [("<=", "<="), (">=", "<="), ("<=", ">="), ("<", "<=")])
def test_a_pareto_front(first, second):
    rng, holds = random.Random(0), {"<": operator.lt, "<=": operator.le, ">=": operator.ge}
    points = {(rng.randrange(20), rng.randrange(-9, 30), rng.randrange(-9, 30)) for _ in range(1500)}
    text = f"""
        .decl r(key: number, x: number, y: number) input output
        r(K, X, Y) <= r(K, A, B) :- A {first} X, B {second} Y.
    """
    groups = grouped((k, (x, y)) for k, x, y in points)
    assert mirlog.Datalog(text).run({"r": points})["r"] == {
        (k, x, y)
        for k, x, y in points
        if not any(holds[first](a, x) and holds[second](b, y) for a, b in groups[k] - {(x, y)})
    }


def test_a_subsumption_that_is_no_minimum_lets_each_rounds_best_be_seen():
    """r(0, 9) is the best in the first round, and so derives r(1, 0) before r(0, 3) replaces it."""
    text = "r(0, 9). r(0, 12).\nr(0, 3), r(1, 0) :- r(0, 9).\nr(2, 0) :- r(0, 12).\nr(K, A) <= r(K, B) :- B < A."
    assert mirlog.Datalog(f".decl r(key: number, value: number) output\n{text}").run() == {"r": {(0, 3), (1, 0)}}


def test_tests_on_symbols_agree_with_pythons():
    rng = random.Random(0)
    texts = {"".join(rng.choices("abé€", k=rng.choice([0, 1, 2, 3, 7, 16, 17, 40]))) for _ in range(300)}
    program = """
        .decl s(text: symbol) input
        has(A, B) :- s(A), s(B), contains(A, B).
        less(A, B) :- s(A), s(B), A < B.
        at(A, I, B) :- s(A), s(B), strlen(B) = 2, I = range(0, strlen(A)), substr(A, I, 2) = B.
        .output has, less, at
    """
    assert mirlog.Datalog(program).run({"s": [(text,) for text in texts]}) == {
        "has": {(a, b) for a in texts for b in texts if a in b},
        "less": {(a, b) for a in texts for b in texts if a < b},
        "at": {(a, i, a[i : i + 2]) for a in texts for i in range(len(a) - 1) if a[i : i + 2] in texts},
    }


def test_a_rule_without_recursion_takes_dense_values_a_word_at_a_time():
    """The graph is a cycle with one edge out of it, so nearly every node reaches every other."""
    size = 1500
    edges = {(n, (n + 1) % size) for n in range(size)} | {(0, size)}
    rules = """
        node(N) :- edge(N, _) ; edge(_, N).
        reach(B, A) :- edge(A, B).
        reach(C, A) :- reach(B, A), edge(B, C).
        r(A, B) :- node(B), node(A), !reach(B, A), A != B.
    """
    with profiled(profile := Profile()):
        rows = mirlog.Datalog(PAIRS + rules).run({"edge": edges})["r"]
    assert rows == {(size, node) for node in range(size)}
    (steps,) = (run.steps for item, run in profile.longest.items() if item.relation == "r")
    assert max(actual for _, actual, _ in steps) < size * size / 10


def test_aggregates_for_all_groups_at_once():
    """Some nodes have no edge, so they count 0 and have no minimum."""
    edges = pairs(3000, 1000, 1000)
    successors = grouped(edges)
    rules = 'r(A, "count", count : edge(A, _)), r(A, "least", min B : edge(A, B)) :- edge(_, A).'
    rows, _ = run(PAIRS + rules, edge=edges)
    counts = {(a, "count", len(successors[a])) for _, a in edges}
    assert rows == counts | {(a, "least", min(successors[a])) for _, a in edges if successors[a]}
    assert "for all groups at once" in Compilation(plain_request(PAIRS + rules, None)).show("plan")
