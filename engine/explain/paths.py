"""Explains a row that a graph operator, such as `immediate_dominators` or `depth_first`, has computed.

`mirlog why` normally shows the rule that has derived a row, and the rows that the rule has matched. A graph operator is
a built-in algorithm, so there is no rule to show. This module finds a path along the operator's input edges, such as
one from a root to the node, and mirlog/api/explain shows those edges instead.
"""

import functools
from collections import defaultdict
from collections.abc import Iterable

from .prover import Fact, Prover


class Paths:
    """The graph that the relation of an operator was computed from."""

    def __init__(self, prover: Prover, relation: str) -> None:
        operator = prover.relations[relation].operator
        assert operator
        self.operator = operator.name
        edges, *roots = operator.inputs
        self._prover = prover
        self._relation = relation
        self._roots = {fact.row[0]: fact for name in roots for fact in prover.rows(name, every=True)}
        self._out: dict[int, list[Fact]] = defaultdict(list)
        for edge in prover.rows(edges, every=True):
            self._out[_source(edge)].append(edge)

    def premises(self, row: tuple[int, ...]) -> list[Fact]:
        node, other = row[:2]
        if self.operator == "immediate_dominators":
            return self.from_a_root(node) or []
        if self.operator == "strong_components":
            if node != other:
                return (self._path([node], other) or []) + (self._path([other], node) or [])
            return [edge for edges in self._out.values() for edge in edges if node in edge.row[:2]][:1]
        path = []
        while edge := self._tree.get(node):
            path.append(edge)
            node = _source(edge)
        return [self._roots[node], *reversed(path)]

    @functools.cached_property
    def _tree(self) -> dict[int, Fact]:
        """The edge by which a depth-first search has reached each node but its roots."""
        parents = {fact.row[0]: fact.row[1] for fact in self._prover.rows(self._relation, every=True)}
        edges = (edge for each in self._out.values() for edge in reversed(each) if _source(edge) != _target(edge))
        return {_target(edge): edge for edge in edges if parents.get(_target(edge)) == _source(edge)}

    def from_a_root(self, node: int, avoiding: int | None = None) -> list[Fact] | None:
        """A root, and a shortest path from it."""
        path = self._path((root for root in self._roots if root != avoiding), node, avoiding)
        if path is None:
            return None
        root = _source(path[0]) if path else node
        return [self._roots[root], *path]

    def _path(self, starts: Iterable[int], end: int, avoiding: int | None = None) -> list[Fact] | None:
        reached: dict[int, Fact | None] = dict.fromkeys(starts)
        queue = list(reached)
        for node in queue:
            if node == end:
                path = []
                while edge := reached[node]:
                    path.append(edge)
                    node = _source(edge)
                return path[::-1]
            for edge in self._out.get(node, ()):
                successor = _target(edge)
                if successor not in reached and successor != avoiding:
                    reached[successor] = edge
                    queue.append(successor)
        return None


def _source(edge: Fact) -> int:
    return edge.row[0]


def _target(edge: Fact) -> int:
    return edge.row[1]
