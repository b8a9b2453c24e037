"""Gives a check's findings, a query's rows and a pass's firings one common form, which is called a symptom.

A finding is a problem that a check reports, a row is one answer to a query, and a firing is a match of a rule that asks
for an edit. `mirlog bisect` and `mirlog reduce` follow a symptom while the IR changes, and names change with it. So
each symptom also has a description without the names of blocks, instructions and virtual registers.
"""

import bisect
import itertools
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from ..engine import Error
from ..ir import Module
from .checks import Checker
from .explain.steps import Step
from .names import PLACES, Entity
from .passes import Pipeline
from .queries import Query

Detector = Checker | Query | Pipeline

# Blocks, virtual registers and instructions get new numbers from almost every pass.
_LOCAL_NAME = re.compile(r'@\S+:\S+|%?\bbb\.\d+|%(?:"[^"]*"|[-\w.$]+)')
_WRONG_FORM = ("[mir-only]", "[ll-only]")
_MOST_STEPS = 2000
_MOST_PROOFS = 200


class Symptom(NamedTuple):
    """A finding, a row or a firing. Where it is about no place, its `function` is "" and its `line` is 0.

    `kind` is its `text` without the names of blocks, instructions and virtual registers.
    """

    function: str
    line: int
    text: str
    kind: str


def symptom_noun(detector: Detector) -> str:
    if isinstance(detector, Checker):
        return "finding"
    return "row" if isinstance(detector, Query) else "firing"


def find_symptoms(detector: Detector, module: Module) -> list[Symptom]:
    """The findings, rows or firings that a detector gives on a module.

    A check that is written for the other form of IR finds nothing.
    """
    if isinstance(detector, Pipeline):
        return [Symptom("", 0, rule, rule) for rule in detector.run(module).firings.elements()]
    if isinstance(detector, Checker):
        findings = detector.run(module) if detector.fits(module) else []
        findings = [each for each in findings if not each.message.endswith(_WRONG_FORM)]
        found = [(each.span.line, each.message, _LOCAL_NAME.sub("_", each.message)) for each in findings]
    else:
        answers = detector.run(module)
        columns, rows = answers.columns, answers.rows
        found = [(_line_of(row), _row_text(columns, row), _row_text(columns, map(_kind_of, row))) for row in rows]

    starts = [function.line for function in module.functions]
    names = ["", *(function.name for function in module.functions)]
    return [Symptom(names[bisect.bisect(starts, line)], line, text, kind) for line, text, kind in found]


def _line_of(row: tuple[Any, ...]) -> int:
    """The line of a row's first instruction, or else of its first block, or else of its function."""
    entities = [value for value in row if isinstance(value, Entity) and value.line]
    for kinds in (("Instr", "Operand"), ("Block",), ("Function", "Reg")):
        if lines := [entity.line for entity in entities if entity.kind in kinds]:
            return lines[0]
    return 0


def _row_text(columns: list[str], values: Any) -> str:
    return ", ".join(f"{column} = {value}" for column, value in zip(columns, values, strict=True)) or "true"


def _kind_of(value: Any) -> str:
    if isinstance(value, Entity) and value.kind in PLACES[1:]:
        return "_"
    return _LOCAL_NAME.sub("_", str(value))


def proof_lines(detector: Detector, module: Module, symptom: Symptom) -> set[int]:
    """The lines that the proof of a symptom rests on. Of a very large proof, they are those nearest to its root."""
    own = {symptom.line} - {0}
    with suppress(Error):  # An explanation of a check ends by raising the errors that the check has found.
        for proof in itertools.islice(_proofs(detector, module, symptom), _MOST_PROOFS):
            lines = _lines_below(proof)
            if own <= lines:
                return lines
    return own


def _proofs(detector: Detector, module: Module, symptom: Symptom) -> Iterator[Step]:
    if isinstance(detector, Query):
        return detector.why(module)
    if isinstance(detector, Checker):
        return detector.explain(module).why(at=symptom.line)
    return detector.explain(module).why(rule=symptom.text)


def _lines_below(root: Step) -> set[int]:
    lines = set()
    pending = deque([root])
    for _ in range(_MOST_STEPS):
        if not pending:
            break
        step = pending.popleft()
        if step.place:
            lines.add(step.place.line)
        if not step.brief and step.kind != "absent":
            pending += itertools.islice(step.children, _MOST_STEPS - len(pending))
    return lines
