"""The graph operators. All are near-linear, and none recurses, so a long path is no harder than a short one."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

Node = TypeVar("Node", bound=Hashable)
Successors = Mapping[int, Sequence[int]]
Rows = list[tuple[int, ...]]


class _Search(NamedTuple):
    """A depth-first search from a virtual root, which has number 0. All but `number` are indexed by number."""

    number: dict[int, int]
    node: list[int]
    parent: list[int]
    last: list[int]
    post: list[int]


def _search(successors: Successors, roots: Sequence[int]) -> _Search:
    number: dict[int, int] = {}
    node, parent, last, post = [0], [0], [0], [0]
    finished = 0
    stack = [(0, iter(roots))]
    while stack:
        at, rest = stack[-1]
        for child in rest:
            if child not in number:
                number[child] = len(node)
                stack.append((len(node), iter(successors.get(child, ()))))
                node.append(child)
                parent.append(at)
                last.append(0)
                post.append(0)
                break
        else:
            stack.pop()
            finished += 1
            last[at], post[at] = len(node) - 1, finished
    return _Search(number, node, parent, last, post)


def depth_first(successors: Successors, roots: Sequence[int]) -> Rows:
    """Each reachable node, its parent (a root's is itself), and its preorder, last descendant and postorder numbers."""
    _, node, parent, last, post = _search(successors, roots)
    return [(node[n], node[parent[n] or n], n, last[n], post[n]) for n in range(1, len(node))]


def immediate_dominators(successors: Successors, roots: Sequence[int]) -> Rows:
    """Each node and its immediate dominator, by Lengauer and Tarjan's algorithm with path compression."""
    number, node, parent, _, _ = _search(successors, roots)
    size = len(node)
    predecessors: list[list[int]] = [[] for _ in node]
    for root in roots:
        predecessors[number[root]].append(0)
    for n in range(1, size):
        for child in successors.get(node[n], ()):
            predecessors[number[child]].append(n)
    semi, best, ancestor, dominator = list(range(size)), list(range(size)), parent[:], parent[:]
    waiting: dict[int, list[int]] = defaultdict(list)

    def lowest(n: int, linked: int) -> int:
        """The node with the least semidominator on the tree path up from n through nodes numbered above `linked`."""
        path = []
        while ancestor[n] > linked:
            path.append(n)
            n = ancestor[n]
        for below in reversed(path):
            if semi[best[n]] < semi[best[below]]:
                best[below] = best[n]
            ancestor[below], n = ancestor[n], below
        return best[n]

    for n in range(size - 1, -1, -1):
        for below in waiting.pop(n, ()):
            low = lowest(below, n)
            dominator[below] = low if semi[low] < n else n
        for source in predecessors[n]:
            semi[n] = min(semi[n], source if source <= n else semi[lowest(source, n)])
        waiting[semi[n]].append(n)
    for n in range(1, size):
        if dominator[n] != semi[n]:
            dominator[n] = dominator[dominator[n]]
    return [(node[n], node[dominator[n]]) for n in range(1, size) if dominator[n]]


def components(successors: Mapping[Node, Iterable[Node]], roots: Iterable[Node]) -> Iterator[list[Node]]:
    """The strongly connected components that the roots reach, each after those that it reaches."""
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


def strong_components(successors: Successors, nodes: Sequence[int]) -> Rows:
    """Each node, and the node of its component that comes first in `nodes`."""
    rank = {node: position for position, node in enumerate(nodes)}
    groups = ((min(members, key=rank.__getitem__), members) for members in components(successors, nodes))
    return [(node, first) for first, members in groups for node in members]


class Operator(NamedTuple):
    """The first two columns are nodes and any others are numbers. Without roots, `run` is given every node."""

    run: Callable[[Successors, Sequence[int]], Rows]
    columns: tuple[str, ...]
    rooted: bool

    def apply(self, edges: Rows, roots: Iterable[int], order: Callable[[int], Any]) -> Rows:
        """Roots are taken in `order`. A node's edges go by their third column, if any, and then by `order`."""
        successors = defaultdict(list)
        edges = sorted(edges, key=itemgetter(1) if order is int else lambda edge: order(edge[1]))
        if edges and len(edges[0]) == 3:
            edges.sort(key=itemgetter(2))
        for edge in edges:
            successors[edge[0]].append(edge[1])
        starts = roots if self.rooted else {node for edge in edges for node in edge[:2]}
        return self.run(successors, sorted(starts, key=order))


OPERATORS = {
    "depth_first": Operator(depth_first, ("node", "parent", "pre", "last", "post"), rooted=True),
    "immediate_dominators": Operator(immediate_dominators, ("node", "dominator"), rooted=True),
    "strong_components": Operator(strong_components, ("node", "component"), rooted=False),
}
