"""Runs one pass on one module for `Pipeline` in passes.py, by evaluating its rules and applying their edits in turn.

Rules only ask for edits, which are called actions, and never see a half-edited function. So a pass that builds on its
own edits needs several rounds. A round evaluates the rules once on the functions as they are. Each match of a rule with
actions is a firing, and the editor then applies all the firings at once, apart from those that lose a conflict.

A rule file divides its pass into steps with `.phase`, and these phases run in order. Each takes one round, unless it is
declared `until stable`. Then it repeats until it changes nothing, and fails if that takes over `MAX_REPEATS` rounds.
Each `Round` is handed to a watcher, which is how `--trace` and `why` learn what has happened.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, NamedTuple

from ..engine import Diagnostic, Error, Limits, Program
from ..ir import ActingRule, Action, Finding, Firings, Function, Module, findings
from ..language import edit_request
from .evaluation import Evaluation
from .facts import asked_properties

if TYPE_CHECKING:
    from ..ir import EditEvaluation, Editor, GlobalEdits

MAX_REPEATS = 1000


class Round(NamedTuple):
    """One evaluation of a phase. `changed` has the new functions, by their number in that evaluation.

    `upkeep` is the evaluation of the edit rules that has kept them consistent, if the round has edited anything.
    """

    title: str
    evaluation: Evaluation
    phase: int
    firings: list[Firings]
    changed: dict[int, Function]
    findings: list[Finding]
    applied: list[Firings]
    upkeep: EditEvaluation | None = None

    def each_firing(self) -> Iterator[tuple[ActingRule, tuple[Action, ...], bool]]:
        """Each firing: its rule, its actions, and whether it was applied."""
        applied = {(firings.rule, actions) for firings in self.applied for actions in firings.each()}
        for firings in self.firings:
            for actions in firings.each():
                yield firings.rule, actions, (firings.rule, actions) in applied


Watcher = Callable[[Round], None]


@functools.cache
def _edit_program(name: str = "editor") -> Program:
    return Program(edit_request(name))


class PassRun:
    """One pass on one module."""

    def __init__(
        self,
        name: str,
        program: Program,
        module: Module,
        evaluate: Callable[[Program, list[Function]], Evaluation],
        limits: Limits,
        positions: list[int],
    ) -> None:
        """The pass works on the functions at these `positions`."""
        self._positions = positions
        self._name = name
        self._program = program
        self._module = module
        self._evaluate = evaluate
        self._limits = limits
        self._functions = list(module.functions)
        self._editor: Editor | None = None
        self._globals: GlobalEdits | None = None
        self._databases = ExitStack()
        self._kept: Evaluation | None = None
        """A round that asks for no edit leaves its relations to the next phase."""

    def run(self, watch: Watcher) -> None:
        """`watch` is called after each round. Nothing else holds on to a round, so its memory is free for the next."""
        with self._databases:
            for phase in range(len(self._program.schema.phases)):
                self._run_phase(phase, watch)
        self._kept = None

    def _run_phase(self, phase: int, watch: Watcher) -> None:
        """When a phase repeats, only the functions that have just changed are looked at again, unless the rules look
        from one function into another.
        """
        phases = self._program.schema.phases
        name, repeats, _ = phases[phase]
        heading = self._name if len(phases) == 1 and name == "main" else f"{self._name}, phase {name}"
        if not repeats:
            self._run_round(phase, heading, self._positions, watch)
            return
        active = self._positions
        for number in range(1, MAX_REPEATS + 1):
            active, rules = self._run_round(phase, f"{heading}, round {number}", active, watch)
            if not active:
                return
            if self._program.schema.traits["reach"].spans_files:
                active = self._positions
        message = f"the phase '{name}' still changes this function after {MAX_REPEATS} rounds"
        notes = dict.fromkeys((rule.place, "still fires") for rule in rules)
        raise Error.at(self._functions[active[0]].place(), message, *notes)

    def _run_round(
        self, phase: int, title: str, active: list[int], watch: Watcher
    ) -> tuple[list[int], list[ActingRule]]:
        """Gives the positions of the functions that have changed, and the rules that have fired."""
        evaluation = self._kept or self._evaluate(self._program, [self._functions[each] for each in active])
        self._databases.push(evaluation.database)
        firings = evaluation.firings(phase)
        is_editing = any(each.edits_anything() for each in firings)
        self._kept = evaluation if not is_editing and len(active) == len(self._positions) else None
        if not self._kept:
            self._databases.close()

        if is_editing:
            repeats = self._program.schema.phases[phase].repeat
            round = Round(title, evaluation, phase, firings, *self._edit().apply(evaluation.inputs, firings, repeats))
        else:
            round = Round(title, evaluation, phase, firings, {}, findings(evaluation.inputs, firings), firings)
        self._note_globals([each for each in round.applied if each.edits_globals()])
        watch(round)

        for position, function in round.changed.items():
            self._functions[active[position]] = function
        changed = [active[position] for position in sorted(round.changed)]
        phases = self._program.schema.phases
        if changed and (phases[phase].repeat or phase + 1 < len(phases)):
            self._refresh(changed, has_bundles=bool(evaluation.inputs.index.bundle_member))
        return changed, [each.rule for each in firings]

    def _refresh(self, changed: list[int], has_bundles: bool) -> None:
        """Update liveness and bundle headers now if these rules read them. Otherwise that waits for the pass's end."""
        reads = self._program.schema.traits["derived"]
        if self._functions[0].form == "mir" and ("liveness" in reads or ("headers" in reads and has_bundles)):
            for number, function in self._edit().refreshed({each: self._functions[each] for each in changed}).items():
                self._functions[number] = function

    def _edit(self) -> Editor:
        """The editor. It is made on first use, so that a pass that edits nothing never loads it."""
        if not self._editor:
            from ..ir import Editor, EditRules

            rules = EditRules(_edit_program(), asked_properties(_edit_program()), self._limits, _edit_program)
            self._editor = Editor(rules, self._module)
            self._functions = list(map(self._editor.adopt, self._functions))
        return self._editor

    def _note_globals(self, firings: list[Firings]) -> None:
        if firings:
            from ..ir import GlobalEdits

            self._globals = self._globals or GlobalEdits(self._module)
            self._globals.add(firings)

    def finish(self, warn: Callable[[Diagnostic], None]) -> Module:
        """Raises `Error` if the pass has broken a function."""
        module = self._module
        culprit = f"the pass {self._name}"
        if self._editor:
            module = self._editor.finish(self._functions, culprit, warn, is_whole=not self._globals)
        return self._globals.apply(module, culprit, warn) if self._globals else module
