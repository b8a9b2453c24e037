"""Decides which files of a database a query can skip without changing its answers.

    opcode(I, "S_BARRIER"), instr_function(I, F)        needs only the files that have an S_BARRIER
    opcode(I, "S_BARRIER"), N = count : function(_, _)  needs all files, as N counts their functions

Files can be skipped if the query is local: each of its answers comes from one file alone. That is so when all that it
says of functions, blocks, instructions and operands is connected through variables of those types.

This relies on the shipped relations never looking beyond a function. There are two exceptions. Relations of globals
link files to each other. And a depth-first search numbers the nodes of all functions in one run, so its numbers change
when a file is skipped, though their order does not.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

from ..api import PLACES, ir_type
from ..engine import ANSWER, Checked, Clause, Goal, Op, Request, Type, digest, remember, walk
from .connection import this_mirlog

T = TypeVar("T")


class Need(NamedTuple):
    """A file must have a row of an input relation with one of these texts in a column.

    If the relation is "@", the text is a name from the query, such as `@blur:bb.2`, and the file must have that.
    """

    relation: str
    column: int
    texts: frozenset[str]


def needs(request: Request) -> list[list[Need]] | None:
    """A file must meet all the needs of some alternative. None if an answer may rest on several files."""
    if request.query is None or request.files or request.text is not None:
        return None  # Nothing is assumed of users' own rules.

    def find() -> tuple[list[list[Need]] | None]:
        """The result is wrapped in a tuple, so that the cache can also remember None."""
        from ..engine import Compilation

        analysis = _Analysis(Compilation(request).checked())
        answer = analysis.relations[ANSWER]
        is_local = not answer.facts and not analysis.reads_globals() and all(map(analysis.is_local, answer.clauses))
        return (list(map(analysis.needs, answer.clauses)) if is_local else None,)

    return remember(digest(Need._fields, this_mirlog(), request.query, request.settings), find)[0]


def is_table(kinds: Iterable[str]) -> bool:
    """Whether an input relation with such columns is about the target, and not about any one file."""
    return {*PLACES, "Token"}.isdisjoint(kinds)


def _kind(type: Type) -> str:
    return "Token" if "ir.operands::Token" in type.lineage else ir_type(type)


class _Analysis:
    """Questions about a checked program. The checker has made a relation named `in#N` of each `X in [...]`, and one
    named `@N` of each name such as `@blur`. A relation's `source` is set if it is an input relation.
    """

    def __init__(self, program: Checked) -> None:
        self.relations = program.relations
        schema = program.schema
        self._kinds: dict[str, list[str]] = {}
        for name, columns in schema.columns.items():
            self._kinds[name] = [_kind(schema.types[column.type]) for column in columns]
        self._names = {each.relation: each.options.get("name", "") for each in schema.transfers}
        self._needed = [relation.name for stratum in program.strata for relation in stratum]
        self._numbered: set[tuple[str, int]] = set()
        """The columns that may hold the numbers of a depth-first search, each as a relation and a position."""
        for stratum in program.strata:
            # Until the fixpoint, each sweep over a stratum adds a column. So there need be no more sweeps than columns.
            sweeps = sum(len(relation.columns) for relation in stratum)
            for relation in stratum * sweeps:
                if relation.operator:  # A graph operator has two columns of nodes, and any others are numbers.
                    self._numbered |= {(relation.name, column) for column in range(2, len(relation.columns))}
                for clause in relation.clauses:
                    numbers = self._numbers(clause.body)
                    self._numbered |= {(relation.name, n) for n, arg in enumerate(clause.head.args) if arg in numbers}

    def reads_globals(self) -> bool:
        """Globals link one file to another, and a file may have them without any function."""
        return any("Global" in self._kinds[name] for name in self._needed)

    def _numbers(self, body: Sequence[Goal]) -> set[str]:
        """The variables that hold a search's numbers, or something computed from those."""
        found: set[str] = set()
        flows: list[set[str]] = []
        for goal in walk(body):
            if goal.op is Op.SCAN:
                found.update(arg for column, arg in enumerate(goal.args) if (goal.name, column) in self._numbered)
            elif goal.op in (Op.APPLY, Op.PACK) or (goal.op, goal.name) == (Op.TEST, "="):
                flows.append({*goal.args, goal.target} - {""})
            if goal.target:
                flows.append({goal.args[0], goal.target})
        return _closure(found, flows)

    def _things(self, atom: Goal) -> set[tuple[str, str]]:
        """The variables of an atom that stand for something in a file, each with its kind."""
        return {pair for pair in zip(atom.args, self._kinds[atom.name], strict=True) if not is_table(pair[1:])}

    def is_local(self, clause: Clause) -> bool:
        """Whether a rule's atoms are all about one file, and it only compares a search's numbers with each other."""
        numbers = self._numbers(clause.body)
        goals = list(walk(clause.body))
        for goal in [clause.head, *goals]:
            is_order = goal.op is Op.TEST and numbers.issuperset(goal.args)
            for column, arg in enumerate(goal.args):
                is_source = goal is not clause.head and (goal.name, column) in self._numbered
                if arg in numbers and not (is_order or is_source or goal.op is Op.NONE):
                    return False
        atoms = (goal for goal in clause.body if goal.op is Op.SCAN)
        anchors = next(filter(None, map(self._things, atoms)), None)
        return anchors is not None and self._hangs_together(clause.body, anchors)

    def _hangs_together(self, goals: Sequence[Goal], anchors: set[tuple[str, str]]) -> bool:
        """Whether some goals speak only of the file that the `anchors` are in, and of the target's tables."""
        atoms = [goal for goal in goals if goal.op is Op.SCAN]
        equations = [goal.args for goal in goals if (goal.op, goal.name) == (Op.TEST, "=")]
        links = [{(arg, kind) for arg in pair} for pair in equations for kind in (*PLACES, "Token")]
        reached = _closure(anchors, links + list(map(self._things, atoms)))
        for atom in atoms:
            is_given = self.relations[atom.name].source or atom.name.startswith("in#")
            if not (self._things(atom) <= reached if self._things(atom) else is_given):
                return False
        return all(self._hangs_together(goal.body, reached) for goal in goals if goal.body)

    def needs(self, clause: Clause) -> list[Need]:
        """What a file must have to satisfy a rule: each name in it, and each text that it looks for in the input."""
        atoms = [goal for goal in clause.body if goal.op is Op.SCAN]
        texts = {goal.args[0]: [goal.value] for goal in clause.body if goal.op is Op.CONST}
        for atom in atoms:
            if atom.name.startswith("in#"):
                texts[atom.args[0]] = [option for (option,) in self.relations[atom.name].facts]
        found = [Need("@", 0, frozenset([self._names[atom.name]])) for atom in atoms if atom.name.startswith("@")]
        for atom in (atom for atom in atoms if self._things(atom) and not self.relations[atom.name].written):
            for column, (arg, kind) in enumerate(zip(atom.args, self._kinds[atom.name], strict=True)):
                if kind == "symbol" and arg in texts and (source := self.relations[atom.name].source):
                    found.append(Need(source, column, frozenset(map(str, texts[arg]))))
        return found


def _closure(start: set[T], links: list[set[T]]) -> set[T]:
    """All that is connected to `start`, where each link connects all that is in it."""
    reached = set(start)
    while joined := [link for link in links if link & reached and link - reached]:
        reached.update(*joined)
    return reached
