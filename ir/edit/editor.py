"""The editor's entry point, which applies the edits of one pass to one module.

`Editor.apply` takes the actions of one round, which is one evaluation of the pass's rules, through the steps that
__init__.py lists. After the last round, `Editor.finish` checks the changed functions and makes the new module.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, cast

from ...engine import Diagnostic, Error
from ..module import Function, Module
from ..relations import Inputs
from .actions import Finding, Firings
from .deciding import decide
from .drafting import Drafting
from .evaluation import EditEvaluation, EditRules
from .finishing import Finishing
from .line_edits import are_alike
from .losses import Losses
from .naming import name_new_things
from .reports import findings, naming_nothing
from .substituting import Substituting
from .upkeep import Upkeep
from .writer import Writer

if TYPE_CHECKING:
    from ..ll.lines import IRLines
    from .ll.writer import IRWriter
    from .mir.writer import MachineWriter

_BYTES_PER_REQUEST = 1000
"""About what a round takes for each request while it runs."""


class Outcome(NamedTuple):
    """The functions that have changed, by their number, and the firings that no higher priority contradicts.

    `upkeep` is the evaluation that has kept those functions consistent, if there was any edit.
    """

    changed: dict[int, Function]
    findings: list[Finding]
    applied: list[Firings]
    upkeep: EditEvaluation | None = None


class Editor:
    def __init__(self, rules: EditRules, module: Module) -> None:
        """The pass gets its own copy of the table of lines, so that the module stays as it is."""
        self._rules, self._module, self._losses = rules, module, Losses()
        lines = module.functions[0].lines.copy()
        self._first_line = len(lines)
        self._writer: Writer
        if lines.form == "mir":
            from .mir.writer import MachineWriter

            self._writer = MachineWriter(lines)
        else:
            from .ll.writer import IRWriter

            self._writer = IRWriter(cast("IRLines", lines))

    def adopt(self, function: Function) -> Function:
        """The same function in the pass's table of lines. The functions of a round must all be in one."""
        lines = self._writer.lines
        return function if function.lines is lines else dataclasses.replace(function, lines=lines)

    def apply(self, inputs: Inputs, firings: list[Firings], repeats: bool = False) -> Outcome:
        """Apply one round's actions, all at once."""
        writer, first_line = self._writer, len(self._writer.lines)
        self._require_room(inputs, firings)
        with naming_nothing(firings), decide(self._rules, inputs, firings, repeats) as decision:
            requests = decision.requests
            drafting = Drafting(self._rules, decision, name_new_things(decision, writer), writer)
            draft = drafting.draft()
            upkeep = Upkeep(self._rules, decision, draft, drafting.templates, writer, first_line)
            with upkeep.evaluation:
                functions = upkeep.functions()
            substituting = Substituting(decision, drafting.templates, writer, first_line)
            functions = substituting.functions(draft.numbers, functions)
        self._losses.note(inputs, requests, drafting.touched)
        self._losses.note(draft.inputs, requests, upkeep.erased)
        changed = {}
        for number, new in zip(draft.numbers, functions, strict=True):
            old = inputs.functions[number]
            if new.around != old.around or not are_alike(writer.lines, old.order, new.order):
                changed[number] = new
        return Outcome(changed, findings(inputs, requests.firings, requests.homes), requests.firings, upkeep.evaluation)

    def _require_room(self, inputs: Inputs, firings: list[Firings]) -> None:
        request_count = sum(each.size() * len(each.heads) for each in firings)
        limit = self._rules.limits.memory
        if self._writer.lines.size() + _BYTES_PER_REQUEST * request_count > limit:
            busiest = max(firings, key=Firings.size)
            message = f"this rule takes the IR past {limit >> 20:,} MB; if the pass does end, raise --max-memory"
            raise Error.at(busiest.rule.place, message)

    def refreshed(self, functions: dict[int, Function]) -> dict[int, Function]:
        """Some functions of MIR, by their number, with true flags and live-ins for the next round to read."""
        from .mir.finishing import refresh

        olds = [self._module.functions[number] for number in functions]
        with Finishing(self._rules, olds, list(functions.values()), self._first_line, self._losses) as finishing:
            mended = refresh(finishing, cast("MachineWriter", self._writer))
        pairs = zip(functions.items(), mended, strict=True)
        return {number: dataclasses.replace(new, former=old.former) for (number, old), new in pairs}

    def finish(
        self, functions: list[Function], culprit: str, warn: Callable[[Diagnostic], None], is_whole: bool = True
    ) -> Module:
        """The module with its new functions. Raises an error that names the culprit if one of them is broken.

        LLVM IR is verified if it `is_whole`, which it is not while globals are still to be made or erased.
        """
        before, functions = self._module, list(functions)
        pairs = enumerate(zip(before.functions, functions, strict=True))
        numbers = [number for number, (old, new) in pairs if new.order is not old.order or new.around is not old.around]
        if not numbers:
            return before
        olds, news = ([some[number] for number in numbers] for some in (before.functions, functions))
        with Finishing(self._rules, olds, news, self._first_line, self._losses) as finishing:
            news, tail = self._complete(finishing, olds, news, culprit)
        for number, old, new in zip(numbers, olds, news, strict=True):
            functions[number] = dataclasses.replace(new, former=old.former)

        lines = self._writer.lines.without_marks()
        if lines.form == "ll":
            from .ll.finishing import without_use_lists

            tail = without_use_lists(tail)
        after = Module(before.file, [dataclasses.replace(function, lines=lines) for function in functions], tail)
        if lines.form == "ll" and is_whole:
            from .ll.finishing import note_declarations
            from .ll.verifying import verify

            note_declarations(after, tail.removesuffix(before.tail))
            verify(before, after, [after.functions[number] for number in numbers], culprit, warn)
        return after

    def _complete(
        self, finishing: Finishing, olds: list[Function], news: list[Function], culprit: str
    ) -> tuple[list[Function], str]:
        """Gives the functions, and the text behind the module's last."""
        if self._writer.lines.form == "mir":
            from .mir import finishing as machine

            return machine.finish(finishing, news, cast("MachineWriter", self._writer), culprit), self._module.tail
        from .ll import finishing as ll

        finishing.check(culprit)
        tail = "".join(ll.declarations(finishing, self._module)) + self._module.tail
        return ll.finish(finishing, olds, cast("IRWriter", self._writer)), tail
