"""Rule files as passes over IR."""

from __future__ import annotations

import dataclasses
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from .dialect import LIBRARY, IRDialect
from .engine.diagnostics import Diagnostic, Error, Span, suggestion
from .engine.program import DEFAULT_LIMITS, NO_FUNCTORS, Facts, Program
from .engine.request import Request
from .engine.run.arena import Limits
from .engine.run.functors import Function as Functor
from .evaluation import Evaluation
from .ir.edit.actions import Action, Firings, Rule
from .ir.edit.apply import Finding, apply, unmarked
from .ir.edit.verify import finish
from .ir.model import Function, Module
from .ir.vocabulary import Vocabulary
from .labels import require_rule, rule_label
from .misuse import Misuse
from .modules import StrPath, reported
from .settings import Settings, check_settings, spelt
from .supply import check_facts

if TYPE_CHECKING:
    from .engine.run.profile import Profile
    from .workbench.edits import Edits

MAX_REPEATS = 1000


class Rewrite(NamedTuple):
    """The module after the passes, what their rules reported, and how many firings of each rule were applied."""

    module: Module
    changed: bool
    reports: list[Diagnostic]
    firings: Counter[str]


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


def shipped(folder: str) -> dict[str, Path]:
    """The shipped passes or checks, by name."""
    return {path.stem.replace("_", "-"): path for path in sorted(LIBRARY.rglob(f"{folder}/*.dl"))}


def request(files: Iterable[StrPath], settings: Settings | None, query: str | None = None) -> Request:
    return Request(tuple(map(Path, files)), query=query, settings=spelt(settings), dialect=IRDialect())


def rule_file(name: StrPath, folder: str) -> Path:
    """The file of a shipped pass or check, or else the path given."""
    text, known = os.fspath(name), shipped(folder)
    if text in known:
        return known[text]
    if isinstance(name, str) and not text.endswith(".dl") and os.sep not in text:
        hint = suggestion(text, known) or f"; give a .dl file or one of {', '.join(known)}"
        raise Misuse.of(text, f"none of the shipped {folder} has this name{hint}")
    return Path(text)


class Pipeline:
    """Passes, compiled and ready to run one after the other. Each is a shipped name or the path of a rule file.

    A rule is known by its name, or else as `file:line`. `rules` lists those that have actions.
    """

    def __init__(
        self,
        *passes: StrPath,
        disable: Iterable[str] = (),
        settings: Settings | None = None,
        functors: Mapping[str, Functor] = NO_FUNCTORS,
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        disabled = (disable,) if isinstance(disable, str) else tuple(sorted(disable))
        requests = [request([rule_file(name, "passes")], settings)._replace(disabled=disabled) for name in passes]
        self._passes = [(os.fspath(name), Program(each)) for name, each in zip(passes, requests, strict=True)]
        schemas = [program.schema for _, program in self._passes]
        acting = (rule for schema in schemas for phase in schema.phases for rule in phase.rules)
        self.rules = list(dict.fromkeys(rule_label(rule.name, rule.span) for rule in acting))
        for label in disabled:
            require_rule(label, schemas, "--disable")
        self.programs = [program for _, program in self._passes]
        self._functors, self._limits = dict(functors), limits
        self.warnings = [warning for _, program in self._passes for warning in program.warnings]
        idle = (name for name, program in self._passes if not program.schema.phases)
        self.warnings += [Diagnostic(Span(name), "this pass has no actions", "warning") for name in idle]
        check_settings(settings, self.programs)

    def run(
        self,
        module: Module,
        facts: Facts | None = None,
        *,
        watch: Callable[[Round], None] | None = None,
        profile: Profile | None = None,
    ) -> Rewrite:
        """Raises `Error` if a rule reports an error, if actions conflict, or if they leave a function broken.

        `watch` is called after each round.
        """
        original, vocabulary = module, Vocabulary()
        reports: list[Diagnostic] = []
        fired: Counter[Rule] = Counter()
        facts = {name: list(rows) for name, rows in (facts or {}).items()}
        check_facts(facts, self.programs)

        def evaluate(program: Program, some: list[Function]) -> Evaluation:
            return Evaluation(program, some, self._functors, self._limits, vocabulary, facts, profile)

        with reported():
            for name, program in self._passes:
                module = dataclasses.replace(module, functions=list(map(unmarked, module.functions)))
                functions = list(module.functions)
                for round in _rounds(name, program, functions, evaluate):
                    reports += map(diagnostic, round.findings)
                    fired.update({each.rule: each.size() for each in round.applied})
                    if watch:
                        watch(round)
                    if errors := [report for report in reports if report.severity == "error"]:
                        raise Error(*errors)
                module = finish(module, functions, f"the pass {name}")
        pairs = zip(module.functions, original.functions, strict=True)
        changed = any(new is not old and new.parts() != old.parts() for new, old in pairs)
        firings: Counter[str] = Counter()
        for rule, count in fired.items():
            firings[rule_label(rule.name, Span(*rule.place))] += count
        return Rewrite(module, changed, list(dict.fromkeys(reports)), firings)

    def explain(self, module: Module, facts: Facts | None = None) -> Edits:
        """Run, and keep the rounds, to ask `why` and `why_not` about edits."""
        from .workbench.edits import Edits

        return Edits(self, module, facts)


def _rounds(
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
                notes = dict.fromkeys((Span(*each.rule.place), "still fires") for each in firings)
                raise Error.at(Span(*functions[active[0]].place()), message, *notes)


def diagnostic(finding: Finding) -> Diagnostic:
    place, severity, message, rule = finding
    return Diagnostic(Span(*place), f"{message} [{rule}]" if rule else message, severity)
