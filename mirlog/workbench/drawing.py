"""Writes a function's control-flow graph in Graphviz's DOT, with its loops and with the answers of a query marked.

graphs.py calls this for `mirlog graph`, which lets the author of a query see where in a function it matches.
"""

import functools
import html
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..api import PLACES, Answers, Entity, Evaluation
from ..engine import DEFAULT_LIMITS, NO_FUNCTORS, Program, display, plural
from ..ir import CERTAIN, Function
from ..language import request

_RELATIONS = "successor, back_edge, retreating_edge, reachable, innermost_loop, loop_parent"
_MOST_CODE = 150
"""Unless told otherwise, a function with more instructions than this shows only the marked ones."""
_LINE_COLUMNS = 72
_NOTE_COLUMNS = 48

_MARKED = "#ffe49c"
_MARK = "#b35900"
_BACK = "#1f5fbf"
_IRREDUCIBLE = "#c21807"
_FAINT = "#777777"
_LOOPS = ("#eaf1fb", "#d6e4f7")


class _Thing(NamedTuple):
    """What can be marked: a "Function", "Block" or "Instr" by its number, or an "Edge" by its two blocks."""

    kind: str
    number: Any


@dataclass
class _Mark:
    """The variables that stand for something, and the other values in its answers."""

    variables: dict[str, None] = field(default_factory=dict)
    values: dict[str, None] = field(default_factory=dict)

    def __str__(self) -> str:
        text = ", ".join(self.variables)
        if self.values:
            text += ": " + "; ".join(self.values)
        return _cut(text, _NOTE_COLUMNS)


@functools.cache
def _analyses() -> Program:
    return Program(request((), None)._replace(text=f".output {_RELATIONS}"))


def draw(function: Function, answers: Answers | None = None, code: str = "auto") -> str:
    """`code` says which instructions to show: all, marked, none or auto."""
    return "".join(f"{line}\n" for line in _Drawing(function, answers, code).lines())


class _Drawing:
    def __init__(self, function: Function, answers: Answers | None, code: str) -> None:
        evaluation = Evaluation(_analyses(), [function], NO_FUNCTORS, DEFAULT_LIMITS)
        outputs = (each.relation for each in _analyses().schema.transfers if each.kind == "output")
        with evaluation.database as database:
            self._rows = {display(name): set(database.rows(name)) for name in outputs}
        self._function = function
        self._names = evaluation.names
        self._facts = evaluation.inputs
        size = self._facts.count("Instr")
        if code == "auto":
            code = "all" if size <= _MOST_CODE else "marked"
        self._code = code
        self._edge_counts = Counter(source for source, *_ in self._rows["successor"])
        self._marks: dict[tuple[str, Any], _Mark] = defaultdict(_Mark)
        self._blocks: dict[int | None, list[int]] = defaultdict(list)
        self._loops: dict[int | None, list[int]] = defaultdict(list)
        headers, parents = (dict[int, int](self._rows[name]) for name in ("innermost_loop", "loop_parent"))
        for block in range(self._facts.count("Block")):
            self._blocks[headers.get(block)].append(block)
            if headers.get(block) == block:
                self._loops[parents.get(block)].append(block)
        if answers:
            self._mark(answers)

    def _mark(self, answers: Answers) -> None:
        """If every answer has two blocks with an edge between them, it is the edges that get marked."""
        numbers = {(kind, self._names.spell(kind, number)): number for kind, number in self._things()}
        edges = {(source, target) for source, target, *_ in self._rows["successor"]}

        def things_in(row: Any) -> Iterator[tuple[str, _Thing]]:
            """Each column whose value lies in this function. An operand stands for its instruction."""
            for column, value in zip(answers.columns, row, strict=True):
                if not isinstance(value, Entity) or value.file != self._function.file:
                    continue
                kind, name = value.kind, value.name
                if kind == "Operand":
                    kind = "Instr"
                    name = name.rpartition(":")[0]
                if (kind, name) in numbers:
                    yield column, _Thing(kind, numbers[kind, name])

        def blocks_of(things: list[tuple[str, _Thing]]) -> tuple[int, ...]:
            return tuple(thing.number for _, thing in things if thing.kind == "Block")

        found = [list(things_in(row)) for row in answers.rows]
        are_edges = all(blocks_of(things) in edges for things in found if things)
        for row, things in zip(answers.rows, found, strict=True):
            if not things:
                continue
            if are_edges:
                edge = _Thing("Edge", blocks_of(things))
                ends = " → ".join(column for column, thing in things if thing.kind == "Block")
                things = [(column, thing) for column, thing in things if thing.kind != "Block"]
                things.append((ends, edge))
            for column, thing in things:
                self._marks[thing].variables[column] = None
            if others := ", ".join(str(value) for value in row if getattr(value, "kind", "") not in PLACES):
                # The other values are shown at the first thing, and at the function only if there is nothing else.
                bearer = min((thing for _, thing in things), key=lambda thing: thing.kind == "Function")
                self._marks[bearer].values[others] = None

    def _things(self) -> Iterator[tuple[str, int]]:
        yield "Function", 0
        for block in self._names.members("Block", 0):
            yield "Block", block
            yield from (("Instr", instruction) for instruction in self._names.members("Instr", block))

    def lines(self) -> Iterator[str]:
        yield "digraph cfg {"
        title = f"<b>{_escape('@' + self._function.name)}</b>{self._note('Function', 0)}"
        yield f'  graph [label=<{title}>, labelloc=t, fontname="Helvetica", nodesep=0.4, ranksep=0.35, pad=0.25];'
        yield '  node [shape=plain, fontname="Courier", fontsize=10];'
        yield '  edge [fontname="Helvetica", fontsize=9, arrowsize=0.7];'
        pending: list[tuple[int | None, int] | str] = [(None, 1)]
        while pending:
            if isinstance(top := pending.pop(), str):
                yield top
                continue
            header, depth = top
            indent = "  " * depth
            if header is not None:
                yield f"{indent[2:]}subgraph cluster_{header} {{"
                style = f'style="filled,rounded", color="{_BACK}", fillcolor="{_LOOPS[depth % 2]}"'
                label = f'label=loop, labeljust=l, margin=14, fontsize=9, fontcolor="{_BACK}"'
                yield f"{indent}graph [{label}, {style}];"
                pending.append(f"{indent[2:]}}}")
            yield from (f"{indent}b{block} [label=<{self._node(block)}>];" for block in self._blocks[header])
            pending += [(inner, depth + 1) for inner in reversed(self._loops[header])]
        for source, target, _, chance in sorted(self._rows["successor"], key=lambda row: (row[0], row[2])):
            yield self._edge(source, target, chance)
        yield "}"

    def _label(self, block: int) -> str:
        return _escape(self._facts.label(block))

    def _note(self, kind: str, thing: Any) -> str:
        mark = self._marks.get((kind, thing))
        return f'&nbsp;&nbsp;<font color="{_MARK}">◂ {_escape(str(mark))}</font>' if mark else ""

    def _node(self, block: int) -> str:
        instructions = self._names.members("Instr", block)
        marked = [number for number in instructions if ("Instr", number) in self._marks]
        is_marked = ("Block", block) in self._marks or (marked and self._code == "none")
        is_reachable = (block,) in self._rows["reachable"]
        remark = "" if is_reachable else "&nbsp;(unreachable)"
        heading = f"<b>{self._label(block)}</b>{remark}{self._note('Block', block)}"
        rows = [_row(heading, _MARKED if is_marked else "#eeeeee")]
        hidden = 0
        listed = () if self._code == "none" else instructions
        for number in listed:
            has_mark = ("Instr", number) in self._marks
            is_shown = self._code == "all" or has_mark
            if is_shown:
                text = _escape(_cut(" ".join(self._facts.text(number).split()), _LINE_COLUMNS))
                rows += _skipped(hidden)
                rows.append(_row(text + self._note("Instr", number), _MARKED if has_mark else ""))
            hidden = 0 if is_shown else hidden + 1
        colour = "black" if is_reachable else _FAINT
        table = f'<table border="1" cellborder="0" cellspacing="0" cellpadding="2" bgcolor="white" color="{colour}">'
        return f"{table}{''.join(rows + _skipped(hidden))}</table>"

    def _edge(self, source: int, target: int, chance: int) -> str:
        """An edge that goes back is written the other way round, so that the picture runs from top to bottom."""
        attributes = {}
        labels = []
        edge = (source, target)
        if edge in self._rows["retreating_edge"]:
            is_back = edge in self._rows["back_edge"]
            colour = f'"{_BACK if is_back else _IRREDUCIBLE}"'
            attributes = {"color": colour, "fontcolor": colour, "style": "dashed", "dir": "back"}
            if not is_back:
                labels.append("irreducible")
        if abs(chance * self._edge_counts[source] - CERTAIN) > CERTAIN // 100:
            labels.append(f"{chance / CERTAIN:.0%}")
        if mark := self._marks.get(("Edge", edge)):
            attributes |= {"color": f'"{_MARK}"', "fontcolor": f'"{_MARK}"', "penwidth": "2.5"}
            labels.append(_escape(str(mark)))
        if labels:
            attributes["label"] = f"<&nbsp;&nbsp;{', '.join(labels)}>"
        ends = " -> ".join(f"b{block}" for block in (edge[::-1] if "dir" in attributes else edge))
        listed = ", ".join(f"{name}={value}" for name, value in attributes.items())
        return f"  {ends} [{listed}];" if listed else f"  {ends};"


def _row(content: str, colour: str = "") -> str:
    background = f' bgcolor="{colour}"' if colour else ""
    return f'<tr><td align="left"{background}>{content}</td></tr>'


def _skipped(count: int) -> list[str]:
    return [_row(f'<font color="{_FAINT}">{plural(count, "instruction")}</font>')] if count else []


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _escape(text: str) -> str:
    """For a label in angle brackets. Graphviz gives a backslash a meaning even there."""
    printable = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
    return html.escape(printable).replace("\\", "\\\\")
