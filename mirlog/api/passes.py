"""The public class `Pipeline`, which runs rule files as passes over IR. rounds.py runs each pass."""

from __future__ import annotations

import functools
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, overload

from ..engine import (
    DEFAULT_LIMITS,
    NO_FUNCTORS,
    Diagnostic,
    Error,
    Facts,
    Functor,
    Limits,
    Program,
    Span,
    StrPath,
)
from ..ir import ActingRule, Finding, Function, Module
from ..language import Settings, check_settings, request, require_rule, rule_file, rule_label
from .arguments import Modules, is_one_module, one_module, read_all, rule_names
from .evaluation import Evaluation
from .facts import given_facts
from .rounds import PassRun, Round
from .unknowns import without_undescribed

if TYPE_CHECKING:
    from ..engine import Profile
    from .explain.edits import Edits


class Rewrite(NamedTuple):
    """The module after the passes, what their rules reported, and how many firings of each rule were applied."""

    module: Module
    changed: bool
    reports: list[Diagnostic]
    firings: Counter[str]


class Pipeline:
    """Passes, compiled and ready to run one after the other. Each is a shipped name or the path of a rule file.

    `text` has the rules of one more pass, which runs last.

    A rule is known by its name, or else as `file:line`. `rules` lists those that have actions.
    """

    def __init__(
        self,
        *passes: StrPath | Sequence[StrPath],
        text: str | None = None,
        disable: Iterable[str] = (),
        settings: Settings | None = None,
        functors: Mapping[str, Functor] = NO_FUNCTORS,
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        disabled = (disable,) if isinstance(disable, str) else tuple(sorted(disable))
        requests = [(os.fspath(name), request([rule_file(name, "passes")], settings)) for name in rule_names(passes)]
        if text is not None:
            written = request([], settings)._replace(text=text)
            requests.append((written.name, written))
        self._passes = [(name, Program(each._replace(disabled=disabled).defining(functors))) for name, each in requests]
        schemas = [program.schema for _, program in self._passes]
        acting = (rule for schema in schemas for phase in schema.phases for rule in phase.rules)
        self.rules = list(dict.fromkeys(rule_label(rule.name, rule.span) for rule in acting))
        for label in disabled:
            require_rule(label, schemas, "--disable")
        self.names = [name for name, _ in self._passes]
        self.programs = [program for _, program in self._passes]
        self._functors = dict(functors)
        self._limits = limits
        self.warnings = [warning for _, program in self._passes for warning in program.warnings]
        idle = (name for name, program in self._passes if not program.schema.phases)
        self.warnings += [Diagnostic(Span(name), "this pass has no actions", "warning") for name in idle]
        check_settings(settings, self.programs)

    @overload
    def run(
        self,
        module: Module,
        facts: Facts | None = None,
        *,
        watch: Callable[[Round], None] | None = None,
        profile: Profile | None = None,
    ) -> Rewrite: ...

    @overload
    def run(
        self,
        module: StrPath | Iterable[Module | StrPath],
        facts: Facts | None = None,
        *,
        watch: Callable[[Round], None] | None = None,
        profile: Profile | None = None,
    ) -> Any: ...

    def run(
        self,
        module: Modules,
        facts: Facts | None = None,
        *,
        watch: Callable[[Round], None] | None = None,
        profile: Profile | None = None,
    ) -> Rewrite | list[Rewrite]:
        """Gives a `Rewrite` for a module or a file, and a list of them for a folder, a glob or a list.

        Raises `Error` if a rule reports an error, if actions conflict, or if they leave a function broken. `watch` is
        called after each round.
        """
        facts = given_facts(facts, self.programs)
        results = [self._rewrite(each, facts, watch, profile) for each in read_all(module)]
        return results[0] if is_one_module(module) else results

    def _rewrite(
        self, module: Module, facts: Facts, watch: Callable[[Round], None] | None, profile: Profile | None
    ) -> Rewrite:
        attempt = functools.partial(self._run, module, facts, watch, profile)
        result, skipped = without_undescribed(self.programs, module.functions, attempt, "is left as it is", "warning")
        return result._replace(reports=skipped + result.reports)

    def _run(
        self,
        module: Module,
        facts: Facts,
        watch: Callable[[Round], None] | None,
        profile: Profile | None,
        positions: list[int],
    ) -> Rewrite:
        original = module
        reports: list[Diagnostic] = []
        fired: Counter[ActingRule] = Counter()

        def evaluate(program: Program, some: list[Function]) -> Evaluation:
            return Evaluation(
                program, some, self._functors, self._limits, facts, profile, is_editing=True, modules=[module]
            )

        def note(round: Round) -> None:
            reports.extend(map(diagnostic, round.findings))
            fired.update({each.rule: each.size() for each in round.applied})
            if watch:
                watch(round)
            if errors := [report for report in reports if report.severity == "error"]:
                raise Error(*errors)

        for name, program in self._passes:
            require_form(program, module, f"the pass {name}")
            run = PassRun(name, program, module, evaluate, self._limits, positions)
            run.run(note)
            count = len(module.functions)
            module = run.finish(reports.append)
            if len(module.functions) != count:
                positions = list(range(len(module.functions)))
        changed = module.tail != original.tail or len(module.functions) != len(original.functions)
        changed = changed or any(map(_differ, original.functions, module.functions))
        firings: Counter[str] = Counter()
        for rule, count in fired.items():
            firings[rule_label(rule.name, rule.place)] += count
        return Rewrite(module, changed, list(dict.fromkeys(reports)), firings)

    def explain(self, module: Modules, facts: Facts | None = None) -> Edits:
        """Run, and keep the rounds, to ask `why` and `why_not` about edits."""
        from .explain.edits import Edits

        only = one_module(module)
        return Edits(self.programs, only, lambda watch: self.run(only, facts, watch=watch))


def _differ(old: Function, new: Function) -> bool:
    return new.around != old.around or (new.order is not old.order and new.encoded_body() != old.encoded_body())


def require_form(program: Program, module: Module, subject: str) -> None:
    """Rules that cannot fire in a module's form of IR would otherwise seem to have found nothing to do."""
    if module.functions and (form := module.functions[0].form) not in program.schema.traits["reach"].forms:
        own, other = ("Machine IR", "LLVM IR") if form == "mir" else ("LLVM IR", "Machine IR")
        raise Error.at(Span(module.file), f"this is {own}, but {subject} matches only opcodes of {other}")


def diagnostic(finding: Finding) -> Diagnostic:
    place, severity, message, rule = finding
    return Diagnostic(place, f"{message} [{rule}]" if rule else message, severity)
