"""Generates the built-in graph algorithms: depth-first search, immediate dominators and strongly connected components.

Rules apply these operators to a relation of edges. All are near-linear, and none recurses, so a long path is no harder
than a short one.

Each searches depth first from a virtual root. The arcs and the nodes are the rows of two tables of words, which point
to each other by address once both are complete.

for each arc: number its two nodes, and list it among the arcs out of one and into the other
node = the virtual root
while there is a node:
    if it has an unexplored arc: take that, and if its target is new, number it and go there
    else: give the node its postorder number, and go to its parent
add the result's rows, as each operator's `_finish` does
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Generic, TypeVar

from ..plan.layout import Layout
from .arithmetic import compare, is_native
from .comparing import text_order
from .emit import Code, Value
from .memory import Field, Struct
from .operands import TableOf
from .steps import StepKernel
from .tables import Rows


class Arc(Struct):
    """The first four fields are given, and the others start as zero."""

    source = Field()
    target = Field()
    rank = Field()
    from_root = Field()
    left = Field()  # A node's unexplored arcs are a skew heap.
    right = Field()
    next_in = Field()


class Node(Struct):
    value = Field()
    out = Field()
    into = Field()
    parent = Field()
    pre = Field()
    last = Field()
    post = Field()
    found_before = Field()
    finished_before = Field()


class DominatorNode(Node):
    semi = Field()
    best = Field()
    ancestor = Field()
    below = Field()
    dominator = Field()
    waiting = Field()
    next_waiting = Field()


class ComponentNode(Node):
    leader = Field()
    least = Field()
    next_member = Field()


ARCS = TableOf("#arcs", Layout.of_words(Arc.size // 8))

N = TypeVar("N", bound=Node)


class GraphKernel(StepKernel, Generic[N]):
    """Nodes have the type `kind`. The names of the tables are to follow that of the result."""

    node: type[N]
    ordered: ClassVar[bool] = False
    """Whether the result depends on the order of a node's arcs."""

    def __init__(self, result: Layout, kind: str) -> None:
        super().__init__()
        nodes = TableOf("#nodes", Layout.of_words(self.node.size // 8, 1, numbered=True))
        self._kind = "number" if kind in ("record", "sum") else kind
        self._result, self._nodes = self.rows(TableOf("", result)), self.rows(nodes)
        self._root = self.node(self.words([0] * (self.node.size // 8)))
        self._link(self.rows(ARCS))
        self._finish(self._search())
        self.context.derived += self._result.table.count

    def _finish(self, newest: Value) -> None:
        """Add the result's rows. `newest` is the node that the search found last."""
        raise NotImplementedError

    def _is_less(self, left: Value, right: Value) -> Value:
        if is_native("<", self._kind):
            return compare(self, "<", self._kind, left, right)
        return text_order(self, left, right) < 0

    def _link(self, arcs: Rows) -> None:
        blank = [self.word(0)] * (self.node.size // 8 - 1)
        with self.each(0, arcs.table.count) as row:
            self.tick()
            at = arcs.at(row)
            with self.each(0, 2) as end:
                self.store(at + end * 8, self._nodes.intern([self.load(at + end * 8), *blank]))
        with self.each(0, arcs.table.count) as row:
            arc = Arc(arcs.at(row))
            source = self.node(self.select(arc.from_root.ne(0), self._root.address, self._nodes.at(arc.source)))
            target = self.node(self._nodes.at(arc.target))
            arc.source, arc.target = source.address, target.address
            arc.next_in, target.into = target.into, arc.address
            if self.ordered:
                self._meld(source, source.out, arc.address)
            else:
                arc.left, source.out = source.out, arc.address

    def _meld(self, node: N, one: Value, other: Value) -> None:
        """Make two heaps of arcs the node's one. Arcs go by rank, and then by their target's value."""
        first, second, link = self.cell(one), self.cell(other), self.cell(node.address + Node.out)
        with self.loop() as done:
            a, b = Arc(first.get()), Arc(second.get())
            self.branch_unless(a.address.ne(0), done)
            self.branch_unless(b.address.ne(0), done)
            swap = self.cell(self.widen(b.rank < a.rank))
            with self.when(a.rank.eq(b.rank)):
                swap.set(self.widen(self._is_less(Node(b.target).value, Node(a.target).value)))
            top = Arc(self.select(swap.get().ne(0), b.address, a.address))
            self.store(link.get(), top.address)
            first.set(top.right)
            second.set(a.address ^ b.address ^ top.address)
            top.right = top.left
            link.set(top.address + Arc.left)
        self.store(link.get(), first.get() | second.get())

    def _search(self) -> Value:
        root = self._root
        current, found, finished = self.cell(root.address), self.cell(root.address), self.cell(0)
        count = self.cell(0)
        with self.loop() as done:
            self.tick()
            node, leave, again = self.node(current.get()), self.label(), self.label()
            self.branch_unless(node.address.ne(0), done)
            arc = Arc(node.out)
            self.branch_unless(arc.address.ne(0), leave)
            if self.ordered:
                self._meld(node, arc.left, arc.right)
            else:
                node.out = arc.left
            child = Node(arc.target)
            self.branch_unless(child.pre.eq(0), again)
            child.parent, child.pre, child.found_before = node.address, Node(found.get()).pre + 1, found.get()
            found.set(child.address)
            current.set(child.address)
            self.jump(again)
            self.place(leave)
            count.set(count.get() + 1)
            node.last, node.post, node.finished_before = Node(found.get()).pre, count.get(), finished.get()
            finished.set(node.address)
            current.set(node.parent)
            self.place(again)
        return found.get()

    @contextmanager
    def _chain(self, first: Value, link: int) -> Iterator[Value]:
        """Walk a list. An item's link is read after the body has run."""
        cursor = self.cell(first)
        with self.loop() as done:
            self.branch_unless((item := cursor.get()).ne(0), done)
            self.tick()
            yield item
            cursor.set(self.load(item + link))

    @contextmanager
    def _nodes_from(self, first: Value, link: int) -> Iterator[N]:
        with self._chain(first, link) as item, self.when(item.ne(self._root.address)):
            yield self.node(item)


class DepthFirst(GraphKernel[Node]):
    node, ordered = Node, True

    def _finish(self, newest: Value) -> None:
        with self._nodes_from(self._root.finished_before, Node.finished_before) as node:
            parent = Node(self.select(node.parent.eq(self._root.address), node.address, node.parent))
            self._result.add([node.value, parent.value, node.pre, node.last, node.post])


class ImmediateDominators(GraphKernel[DominatorNode]):
    """Lengauer and Tarjan's algorithm, with path compression.

    for each node, in reverse preorder:
        settle the nodes whose semidominator it is
        find its own semidominator, from its predecessors
    for each node, ancestors first:
        if its dominator is not its semidominator: dominator = the dominator of that dominator
    """

    node = DominatorNode

    def _finish(self, newest: Value) -> None:
        root = self._root
        root.semi = root.address
        with self._nodes_from(newest, Node.found_before) as node:
            self._settle(node)
            semi = self.cell(node.parent)
            with self._chain(node.into, Arc.next_in) as arc:
                source = self.node(Arc(arc).source)
                offered = self.cell(source.address)
                with self.when(source.pre > node.pre):
                    offered.set(self._lowest(source, node).semi)
                with self.when((source.pre | self.widen(source.address.eq(root.address))).ne(0)):  # It is reachable.
                    semi.set(self.select(Node(offered.get()).pre < Node(semi.get()).pre, offered.get(), semi.get()))
            owner = self.node(semi.get())
            node.semi, node.best, node.ancestor = owner.address, node.address, node.parent
            node.next_waiting, owner.waiting = owner.waiting, node.address
        self._settle(root)
        with self._nodes_from(root.finished_before, Node.finished_before) as node:  # Ancestors come first.
            with self.when(node.dominator.ne(node.semi)):
                node.dominator = self.node(node.dominator).dominator
            with self.when(node.dominator.ne(root.address)):
                self._result.add([node.value, Node(node.dominator).value])

    def _semi(self, node: Value) -> Value:
        return Node(self.node(node).semi).pre

    def _settle(self, node: DominatorNode) -> None:
        """Give those whose semidominator is this node their dominator, or a node that has the same one."""
        with self._chain(node.waiting, DominatorNode.next_waiting) as below:
            low = self._lowest(self.node(below), node).address
            self.node(below).dominator = self.select(self._semi(low) < node.pre, low, node.address)

    def _lowest(self, start: DominatorNode, limit: DominatorNode) -> DominatorNode:
        """The node with the least semidominator on the tree path up from `start`, among those found after `limit`."""
        cursor, path = self.cell(start.address), self.cell(0)
        with self.loop() as done:
            node = self.node(cursor.get())
            self.branch_unless(Node(node.ancestor).pre > limit.pre, done)
            node.below = path.get()
            path.set(node.address)
            cursor.set(node.ancestor)
        with self._chain(path.get(), DominatorNode.below) as item:
            node = self.node(item)
            above = self.node(node.ancestor)
            node.best = self.select(self._semi(above.best) < self._semi(node.best), above.best, node.best)
            node.ancestor = above.ancestor
        return self.node(start.best)


class StrongComponents(GraphKernel[ComponentNode]):
    """Kosaraju's algorithm: in reverse postorder, each free node claims the free ones that reach it."""

    node = ComponentNode

    def _finish(self, newest: Value) -> None:
        self._root.leader = self._root.address
        with self._nodes_from(self._root.finished_before, Node.finished_before) as node:
            with self.when(node.leader.eq(0)):
                node.leader, node.least = node.address, node.value
                with self._chain(node.address, ComponentNode.next_member) as item:
                    self._claim_sources(self.node(item), node)
            self._result.add([node.value, self.node(node.leader).least])

    def _claim_sources(self, member: ComponentNode, leader: ComponentNode) -> None:
        with self._chain(member.into, Arc.next_in) as arc:
            source = self.node(Arc(arc).source)
            with self.when(source.leader.eq(0)):
                source.leader = leader.address
                source.next_member, member.next_member = member.next_member, source.address
                with self.when(self._is_less(source.value, leader.least)):
                    leader.least = source.value


_KERNELS: dict[str, type[GraphKernel[Any]]] = {
    "depth_first": DepthFirst,
    "immediate_dominators": ImmediateDominators,
    "strong_components": StrongComponents,
}


def graph_kernel(operator: str, result: Layout, kind: str) -> Code:
    return _KERNELS[operator](result, kind)
