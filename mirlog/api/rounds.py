"""Runs one pass: its phases in turn, and each of those in rounds."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import NamedTuple

from ..engine import Error, Program
from ..ir import Action, Finding, Firings, Function, Rule, apply
from .evaluation import Evaluation

MAX_REPEATS = 1000


class Round(NamedTuple):
    """One evaluation of a phase. `changed` has the new functions, by their number in that evaluation."""

    title: str
    evaluation: Evaluation
    phase: int
    firings: list[Firings]
    applied: list[Firings]
    changed: dict[int, Function]
    findings: list[Finding]

    def each_firing(self) -> Iterator[tuple[Rule, tuple[Action, ...], bool]]:
        """With whether it was applied."""
        applied = {(each.rule, actions) for each in self.applied for actions in each.each()}
        return ((f.rule, actions, (f.rule, actions) in applied) for f in self.firings for actions in f.each())


Watcher = Callable[[Round], None]


def run_rounds(
    title: str, program: Program, functions: list[Function], evaluate: Callable[[Program, list[Function]], Evaluation]
) -> Iterator[Round]:
    """Run a pass in place. When a phase repeats, only the functions that have just changed are looked at again.

    A round that asks for no edit leaves its relations to the next phase.
    """
    phases, kept = program.schema.phases, None
    with ExitStack() as databases:
        for phase, (name, repeat, _) in enumerate(phases):
            heading = title + f", phase {name}" * (len(phases) > 1 or name != "main")
            active = list(range(len(functions)))
            for number in range(1, MAX_REPEATS + 1):
                evaluation = kept or evaluate(program, [functions[number] for number in active])
                databases.push(evaluation.database)
                firings = evaluation.firings(phase)
                only_reports = all(head.name.startswith("report") for each in firings for head in each.heads)
                if not (kept := evaluation if only_reports and len(active) == len(functions) else None):
                    databases.close()
                changed, findings, applied = apply(evaluation.locator, firings)
                yield Round(
                    heading + f", round {number}" * repeat, evaluation, phase, firings, applied, changed, findings
                )
                for position, function in changed.items():
                    functions[active[position]] = function
                active = [active[position] for position in sorted(changed)]
                if not repeat or not active:
                    break
            else:
                message = f"the phase '{name}' still changes this function after {MAX_REPEATS} rounds"
                notes = dict.fromkeys((each.rule.place, "still fires") for each in firings)
                raise Error.at(functions[active[0]].place(), message, *notes)
