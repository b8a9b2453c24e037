"""Lists the graph operators of the rule language, and finds strongly connected components for the compiler's own use.

A graph operator, such as `immediate_dominators`, is a built-in algorithm that rules apply to a relation of edges. The
checker takes its columns from here, and codegen/graphs.py implements it. `components` orders things that depend on each
other, such as the relations of a program.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple, TypeVar

Node = TypeVar("Node", bound=Hashable)


class Operator(NamedTuple):
    """The first two columns are nodes and any others are numbers. codegen/graphs.py has the algorithms."""

    columns: tuple[str, ...]
    rooted: bool


OPERATORS = {
    "depth_first": Operator(("node", "parent", "pre", "last", "post"), rooted=True),
    "immediate_dominators": Operator(("node", "dominator"), rooted=True),
    "strong_components": Operator(("node", "component"), rooted=False),
}


def components(successors: Mapping[Node, Iterable[Node]], roots: Iterable[Node]) -> Iterator[list[Node]]:
    """The strongly connected components that the roots reach, each after those that it reaches.

    This is Tarjan's algorithm without recursion. A node is numbered by its position in `open_nodes`.
    """
    low: dict[Node, float] = {}
    open_nodes: list[Node] = []
    for root in roots:
        if root in low:
            continue
        low[root] = 0
        open_nodes.append(root)
        stack = [(root, 0, iter(successors.get(root, ())))]
        while stack:
            at, position, rest = stack[-1]
            for child in rest:
                if child not in low:
                    low[child] = len(open_nodes)
                    stack.append((child, len(open_nodes), iter(successors.get(child, ()))))
                    open_nodes.append(child)
                    break
                low[at] = min(low[at], low[child])
            else:
                stack.pop()
                if low[at] < position:
                    low[stack[-1][0]] = min(low[stack[-1][0]], low[at])
                else:
                    members = open_nodes[position:]
                    del open_nodes[position:]
                    low.update(dict.fromkeys(members, float("inf")))
                    yield members
