"""The public class `Bisector`, which finds the passes of llc after which the symptoms change, for `mirlog bisect`.

A symptom is a problem that the user's check reports in the IR, or an answer to the user's query. Getting the IR after a
pass takes a run of llc, so the search looks at as few passes as it can.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ..api import Checker, Pipeline, Query, Symptom, display_name, find_symptoms, load_file, uncompressed
from ..batch import names_mir
from ..engine import Error, Span, StrPath
from ..ir import Module
from ..llvm import Point, Tools
from .stages import Stage, llc_stages, spliced_stages

Progress = Callable[[int, int], object]
"""It is told how many passes are settled, and how many there are."""

_INCIDENTAL = re.compile(r"(?<=[%.])\d+|\b(?:killed|dead|renamable|undef) ")


class Change(NamedTuple):
    """What one pass does to the symptoms. `name` is as llc takes it, and is "" for those that the input has.

    The lines of those `removed` are in the module `before`, and the lines of those `added` are in the one `after`.
    `remaining` is how many there are after the pass.
    """

    name: str
    added: list[Symptom]
    removed: list[Symptom]
    remaining: int
    before: Module
    after: Module


class _State(NamedTuple):
    position: int
    module: Module
    symptoms: list[Symptom]

    def kinds(self) -> Counter[tuple[str, str]]:
        return Counter((each.function, each.kind) for each in self.symptoms)


class Bisector:
    """Takes a check or a query through llc's pipeline.

    With `quick`, a run of passes is passed over if the symptoms are the same at both of its ends. `splice` has rule
    passes to run inside llc, then "before", "after" or "instead-of", and then the name of one of llc's passes.
    """

    def __init__(
        self,
        detector: Checker | Query,
        *,
        quick: bool = False,
        splice: tuple[Pipeline, str, str] | None = None,
        llc: str = "",
        llc_args: Sequence[str] = (),
        mcpu: str = "",
        mattr: str = "",
        mtriple: str = "",
    ) -> None:
        self._detector = detector
        self._quick = quick
        self._splice = splice
        self._tools = Tools((llc, llc_args), {"mcpu": mcpu, "mattr": mattr, "mtriple": mtriple})

    def run(self, source: Module | StrPath, progress: Progress | None = None) -> list[Change]:
        """The changes in the order of the passes, for a module or a file of LLVM IR."""
        if isinstance(source, Module):
            return list(self.changes(source.text().encode(errors="surrogateescape"), source.file, progress))
        name = os.fspath(source)
        return list(self.changes(load_file(name), display_name(name), progress))

    def changes(self, data: bytes, name: str, progress: Progress | None = None) -> Iterator[Change]:
        """Like `run`, for a file's bytes. Each change is yielded as soon as it is found."""
        if names_mir(name):
            raise Error.at(Span(name), "bisect starts from LLVM IR, as MIR does not say which passes are still to run")
        data = uncompressed(data, name)
        if self._splice:
            rules, side, anchor = self._splice
            stages = spliced_stages(self._tools, data, name, rules, Point(side, anchor))
        else:
            stages = llc_stages(self._tools, data, name)
        first = self._state(stages, 0)
        if first.symptoms:
            yield Change("", first.symptoms, [], len(first.symptoms), first.module, first.module)

        # All is settled up to `left`. The states in `pending` lie further on, and the nearest is the last.
        left = first
        pending = [self._state(stages, len(stages) - 1)]
        while pending:
            right = pending[-1]
            differs = left.kinds() != right.kinds()
            middle = self._middle(stages, left, right, differs)
            if middle is not None:
                pending.append(self._state(stages, middle, left, right))
                continue
            if differs:
                added, removed = _surplus(right, left), _surplus(left, right)
                yield Change(
                    stages[right.position].name, added, removed, len(right.symptoms), left.module, right.module
                )
            left = pending.pop()
            if progress:
                progress(left.position, len(stages) - 1)

    def _state(self, stages: list[Stage], position: int, *known: _State) -> _State:
        module = stages[position].load()
        same = next((state for state in known if state.module.text() == module.text()), None)
        return _State(position, module, same.symptoms if same else find_symptoms(self._detector, module))

    def _middle(self, stages: list[Stage], left: _State, right: _State, differs: bool) -> int | None:
        """The stage to look at next between two states, or None if there is no more to be learnt there."""
        inner = range(left.position + 1, right.position)
        busy = [position for position in [*inner, right.position] if not stages[position].idle]
        if not inner or left.module.text() == right.module.text():
            return None
        if not differs and (self._quick or len(busy) < 2):
            return None
        if not busy:  # Some pass has changed a field of a function, and not its code.
            return inner[len(inner) // 2]
        return min(busy[(len(busy) - 1) // 2], inner[-1])


def _surplus(state: _State, other: _State) -> list[Symptom]:
    """The symptoms that one state has more of than another. Among those of a kind, the text of their lines decides."""
    own_lines, other_lines = (["", *each.module.text().split("\n")] for each in (state, other))
    groups: dict[tuple[str, str], list[Symptom]] = defaultdict(list)
    for symptom in state.symptoms:
        groups[symptom.function, symptom.kind].append(symptom)
    rival_lines: dict[tuple[str, str], list[str]] = defaultdict(list)
    for symptom in other.symptoms:
        rival_lines[symptom.function, symptom.kind].append(other_lines[symptom.line])

    surplus = []
    for key, symptoms in groups.items():
        rivals = rival_lines[key]
        exact = Counter(rivals)
        similar = Counter(_INCIDENTAL.sub("", line) for line in rivals)
        likeness = {}
        for symptom in symptoms:
            line = own_lines[symptom.line]
            likeness[symptom] = _take(exact, line), _take(similar, _INCIDENTAL.sub("", line))
        surplus += sorted(symptoms, key=likeness.__getitem__)[: max(0, len(symptoms) - len(rivals))]
    return sorted(surplus, key=lambda symptom: symptom.line)


def _take(stock: Counter[str], line: str) -> bool:
    """Take one copy of a line from the stock. Returns whether there was one."""
    stock[line] -= 1
    return stock[line] >= 0
