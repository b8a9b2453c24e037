"""Generates the union-find with which transform/equivalence.py stores an equivalence without listing its pairs.

Its input is a table of links, each of which says that two values are equivalent. It goes on from the last link that it
has seen, so it can run in a recursion:

for each new link (a, b), where a value that is new is a class of its own:
    if their classes differ, for each node of the smaller class:
        node.leader = the leader of the larger class
        add member(node.value, that leader's value)

A node moves only into a class of at least twice the size, so n values give at most n log n rows.
"""

from ..plan.layout import Layout
from .emit import Code, Value
from .memory import Field, Struct
from .operands import Counters, TableOf
from .steps import StepKernel
from .tables import Rows


class UnionFindNode(Struct):
    """Nodes refer to each other by their row, as the table moves when it grows."""

    value = Field()
    leader = Field()
    next = Field()  # The members of a class form a ring.
    members = Field()


def union_find_kernel(links: Layout, result: Layout) -> Code:
    """The table of links is called `#links`. The names of the others are to follow that of the result."""
    code = StepKernel()
    given, members = code.rows(TableOf("#links", links)), code.rows(TableOf("", result))
    nodes = code.rows(TableOf("#nodes", Layout.of_words(UnionFindNode.size // 8, 1, numbered=True)))
    seen, before = code.arena + code.ask(Counters(1)), members.table.count
    with code.each(code.load(seen), given.table.count) as row:
        code.tick()
        one, other = (_leader(code, nodes, members, given.get(given.at(row), end)) for end in range(2))
        with code.when(one.ne(other)):
            small = code.select(
                UnionFindNode(nodes.at(one)).members < UnionFindNode(nodes.at(other)).members, one, other
            )
            _merge(code, nodes, members, small, one ^ other ^ small)
    code.store(seen, given.table.count)
    code.context.derived += members.table.count - before
    return code


def _leader(code: StepKernel, nodes: Rows, members: Rows, value: Value) -> Value:
    new = nodes.table.count
    row = nodes.intern([value, new, new, code.word(1)])
    with code.when(row.eq(new)):
        members.add([value, value])
    return UnionFindNode(nodes.at(row)).leader


def _merge(code: StepKernel, nodes: Rows, members: Rows, small: Value, large: Value) -> None:
    loser, winner, cursor = UnionFindNode(nodes.at(small)), UnionFindNode(nodes.at(large)), code.cell(small)
    with code.loop() as done:
        node = UnionFindNode(nodes.at(cursor.get()))
        node.leader = large
        members.add([node.value, winner.value])
        cursor.set(node.next)
        code.branch_unless(cursor.get().ne(small), done)
    loser.next, winner.next = winner.next, loser.next
    winner.members += loser.members
