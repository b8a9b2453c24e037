"""Each operator against its definition in plain rules."""

import functools

from hypothesis import given, settings
from hypothesis import strategies as st

import mirlog

nodes = st.integers(0, 11)
graphs = st.fixed_dictionaries(
    {"edge": st.sets(st.tuples(nodes, nodes), max_size=30), "root": st.sets(st.tuples(nodes), max_size=2)}
)


@functools.cache
def program(rules):
    return mirlog.Datalog(".decl edge(a: number, b: number) input\n.decl root(a: number) input\n" + rules)


@settings(max_examples=400)
@given(graphs)
def test_immediate_dominators(facts):
    rows = program("""
        reach(X) :- root(X) ; reach(W), edge(W, X).
        avoids(D, X) :- reach(D), X != D, (root(X) ; avoids(D, W), edge(W, X)).
        strict(D, X) :- reach(D), reach(X), D != X, !avoids(D, X).
        expected(X, D) :- strict(D, X), !(strict(D, Between), strict(Between, X)).
        actual(X, D) :- immediate_dominators[edge, root](X, D).
        .output expected, actual
    """).run(facts)
    assert rows["actual"] == rows["expected"]


@settings(max_examples=200)
@given(graphs)
def test_strong_components(facts):
    rows = program("""
        node(X) :- edge(X, _) ; edge(_, X).
        expected(X, min Y) :- node(X), Y = X ; edge+(X, Y), edge+(Y, X).
        actual(X, Y) :- strong_components[edge](X, Y).
        .output expected, actual
    """).run(facts)
    assert rows["actual"] == rows["expected"]


@settings(max_examples=200)
@given(graphs)
def test_depth_first(facts):
    rows = program("""
        reach(X) :- root(X) ; reach(W), edge(W, X).
        visit(X, Parent, Pre, Last, Post) :- depth_first[edge, root](X, Parent, Pre, Last, Post).
        found(X) :- visit(X, _, _, _, _).
        child(P, X) :- visit(X, P, _, _, _), P != X.
        wrong("no such edge", X) :- child(P, X), !edge(P, X).
        wrong("not a root", X) :- visit(X, X, _, _, _), !root(X).
        inside(A, X) :- visit(A, _, First, Last, _), visit(X, _, N, _, _), First < N, N <= Last.
        wrong("interval", X) :- inside(A, X), !child+(A, X) ; child+(A, X), !inside(A, X).
        wrong("left unexplored", Y) :- edge(X, Y), visit(X, _, _, Last, _), visit(Y, _, N, _, _), N > Last.
        wrong("edge order", Y) :- child(P, X), edge(P, Y), Y < X, visit(X, _, M, _, _), visit(Y, _, N, _, _), N > M.
        wrong("preorder", X) :- visit(X, _, N, _, _), N != 1 + count : { visit(_, _, M, _, _), M < N }.
        wrong("postorder", X) :-
            visit(X, _, N, Last, Post), Post != Last - count : { child+(A, X), found(A) }, N > 0.
        .output reach, found, wrong
    """).run(facts)
    assert rows["found"] == rows["reach"]
    assert rows["wrong"] == set()


def test_a_rank_orders_edges_and_symbols_go_by_their_text():
    rows = mirlog.Datalog("""
        ranked("r", "a", 2). ranked("r", "b", 1). plain("r", "z"). plain("r", "y"). root("r").
        by_rank(X, N) :- depth_first[ranked, root]{node: X, pre: N}.
        by_text(X, N) :- depth_first[plain, root]{node: X, pre: N}.
        .output by_rank, by_text
    """).run()
    assert rows == {"by_rank": {("r", 1), ("b", 2), ("a", 3)}, "by_text": {("r", 1), ("y", 2), ("z", 3)}}


def test_a_long_path_needs_no_recursion():
    rows = program("""
        answer(count : { immediate_dominators[edge, root](_, _) }, count : { strong_components[edge](_, 0) }).
        .output answer
    """).run({"edge": [(n, (n + 1) % 50_000) for n in range(50_000)], "root": [(0,)]})
    assert rows["answer"] == {(49_999, 50_000)}
