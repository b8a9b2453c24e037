"""What only tables of some size go through: widening, growth, prefetching, and copies in an index's order."""

import functools
import random
from collections import Counter, defaultdict

import pytest

import mirlog
from mirlog.engine import Compilation
from mirlog.language import plain_request

SPREADS = {
    "dense": lambda n: n,
    "sparse": lambda n: n * 1_000_003,
    "widening": lambda n: n << (n // 150),
    "negative": lambda n: n - 5900,
}
PROGRAM = """
    .decl edge(a: number, b: number) input
    .type Pair = [a: number, b: number]
    .decl pair(p: Pair)
    .decl seen(node: number, before: Pair)
    two(A, C) :- edge(A, B), edge(B, C).
    back(C, count : two(_, C)) :- edge(_, C).
    pair([B, A]) :- edge(A, B).
    seen(C, [A, B]) :- pair([B, A]), edge(B, C).
    ends(A, C) :- seen(C, [A, _]).
    start(A) :- A = min X : edge(X, _).
    hops(A, 0) :- start(A).
    hops(B, min N + 1) :- hops(A, N), edge(A, B).
    .output two, back, ends, hops
"""


def graph(spread, nodes=6000, edges=20_000):
    rng = random.Random(spread)
    pairs = sorted(((rng.randrange(nodes), rng.randrange(nodes)) for _ in range(edges)), key=max)
    return [(SPREADS[spread](a), SPREADS[spread](b)) for a, b in pairs]


def distances(successors, start):
    found, queue = {start: 0}, [start]
    for node in queue:
        queue += (new := successors[node] - found.keys())
        found.update(dict.fromkeys(new, found[node] + 1))
    return found


def successors_of(edges):
    successors = defaultdict(set)
    for a, b in edges:
        successors[a].add(b)
    return successors


@pytest.mark.parametrize("spread", SPREADS)
def test_joins_records_and_minima(spread):
    edges = graph(spread)
    successors = successors_of(edges)
    two = {(a, c) for a, b in edges for c in successors[b]}
    sources = Counter(c for _, c in two)
    assert mirlog.Datalog(PROGRAM).run({"edge": edges}) == {
        "two": two,
        "ends": two,
        "back": {(c, sources[c]) for _, c in edges},
        "hops": set(distances(successors, min(edges)[0]).items()),
    }


@pytest.mark.parametrize("spread", SPREADS)
@pytest.mark.parametrize("step", ["edge(A, B), path(B, C)", "path(A, B), edge(B, C)", "path(A, B), path(B, C)"])
def test_closures(spread, step):
    edges = graph(spread, edges=5400)
    successors = successors_of(edges)
    program = f".decl edge(a: number, b: number) input\npath(A, C) :- edge(A, C) ; {step}.\n.output path"
    expected = {(a, c) for a, b in edges for c in distances(successors, b)}
    assert len(expected) > 30_000
    assert mirlog.Datalog(program).run({"edge": edges})["path"] == expected


@pytest.mark.parametrize("spread", SPREADS)
def test_comparisons_bound_a_scan(spread):
    spans = graph(spread, edges=300)
    points = {a for a, _ in spans[::2]} | {b for _, b in spans[::3]}
    text = """
        .decl span(from: number, to: number) input
        .decl point(at: number) input
        inside(A, B, X) :- span(A, B), point(X), A <= X, B > X.
        after(X, min A : { span(A, B), A > X, B % 2 = 0 }) :- point(X).
        before(X, max B : { span(_, B), X >= B }) :- point(X).
        lowest(X, min B : { span(A, B), A >= X }) :- point(X).
        clear(A) :- span(A, B), !(point(X), A < X, X < B).
        .output inside, after, before, lowest, clear
    """

    def best(pick, values):
        return {(x, pick(found)) for x in points if (found := values(x))}

    assert Compilation(plain_request(text, None)).show("plan").count(" between ") == 5
    assert mirlog.Datalog(text).run({"span": spans, "point": [(x,) for x in points]}) == {
        "inside": {(a, b, x) for a, b in spans for x in points if a <= x < b},
        "after": best(min, lambda x: [a for a, b in spans if a > x and b % 2 == 0]),
        "before": best(max, lambda x: [b for _, b in spans if b <= x]),
        "lowest": best(min, lambda x: [b for a, b in spans if a >= x]),
        "clear": {(a,) for a, b in spans if not any(a < x < b for x in points)},
    }


def test_a_record_with_many_fields_and_a_head_with_many_records():
    fields = ", ".join(f"f{n}: number" for n in range(400))
    wide = f".type W = [{fields}]\n.decl w(x: W) output\nw([{', '.join(['X'] * 400)}]) :- X = range(0, 300).\n"
    deep = f".type L = [h: number, t: L]\n.decl l(x: L) output\nl({'[X, ' * 40}nil{']' * 40}) :- X = range(0, 300)."
    assert mirlog.Datalog(wide + deep).run() == {
        "w": {((x,) * 400,) for x in range(300)},
        "l": {(functools.reduce(lambda tail, head: (head, tail), [x] * 40, None),) for x in range(300)},
    }
