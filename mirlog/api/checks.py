"""The public class `Checker`, which runs rules that report problems in IR, as `mirlog check` does."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from ..engine import DEFAULT_LIMITS, NO_FUNCTORS, Diagnostic, Facts, Functor, Limits, Program, Request, StrPath
from ..ir import Module, findings
from ..language import Settings, check_settings, request, rule_file
from ..rules import LIBRARY
from .arguments import Modules, one_module, read_all, rule_names
from .evaluation import Evaluation
from .facts import given_facts
from .passes import Pipeline, diagnostic, require_form
from .queries import Query
from .unknowns import without_undescribed

if TYPE_CHECKING:
    from .explain.edits import Edits


class Checker:
    """The `report` actions of some rule files, and of the rules in `text`. Other actions are left undone.

    Without any, each module gets the shipped checks that fit its target and its stage.
    """

    def __init__(
        self,
        *rules: StrPath | Sequence[StrPath],
        text: str | None = None,
        settings: Settings | None = None,
        functors: Mapping[str, Functor] = NO_FUNCTORS,
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        self._rules = rule_names(rules)
        self._text = text
        self._settings = settings
        self._functors = dict(functors)
        self._limits = limits
        self._programs: dict[tuple[StrPath, ...], Program] = {}
        self._defaults: Query | None = None
        self.warnings: list[Diagnostic] = []
        self.spans_files = False
        """Whether the findings in one file can depend on the other files that are checked with it."""
        if self._rules or text is not None:
            program = self._program(self._rules)
            check_settings(settings, [program])
            self.warnings = list(program.warnings)
            self.spans_files = program.schema.traits["reach"].spans_files
        else:
            self._defaults = Query("default_check(Name)", LIBRARY / "default_checks.dl", settings=settings)

    @property
    def requests(self) -> list[Request]:
        """What has been compiled so far."""
        return [program.request for program in self._programs.values()]

    def checks_for(self, module: Module) -> tuple[StrPath, ...]:
        """The checks that `run` applies to a module."""
        return tuple(name for (name,) in self._defaults.run(module).rows) if self._defaults else self._rules

    def run(self, source: Modules, facts: Facts | None = None) -> list[Diagnostic]:
        """Several modules are evaluated together, as the files of one program."""
        groups: dict[tuple[StrPath, ...], list[Module]] = {}
        for module in read_all(source):
            groups.setdefault(self.checks_for(module), []).append(module)
        if self._defaults:
            groups.pop((), None)  # No shipped check fits these modules.
        programs = [(self._program(checks), modules) for checks, modules in groups.items()]
        facts = given_facts(facts, [program for program, _ in programs])
        return [finding for program, modules in programs for finding in self._findings(program, modules, facts)]

    def fits(self, module: Module) -> bool:
        """Whether the opcodes that the checks match are of the module's form of IR. If not, `run` raises `Error`."""
        forms = ("ll", "mir") if self._defaults else self._program(self._rules).schema.traits["reach"].forms
        return all(function.form in forms for function in module.functions[:1])

    def explain(self, module: Modules, facts: Facts | None = None) -> Edits:
        """Run the checks as passes, to ask `why` and `why_not` about their findings."""
        module = one_module(module)
        paths = [rule_file(name, "checks") for name in self.checks_for(module)]
        passes = Pipeline(
            *paths, text=self._text, settings=self._settings, functors=self._functors, limits=self._limits
        )
        return passes.explain(module, facts)

    def _program(self, checks: tuple[StrPath, ...]) -> Program:
        if checks not in self._programs:
            paths = tuple(str(rule_file(name, "checks")) for name in checks)
            wanted = request([], self._settings)._replace(imports=paths, text=self._text)
            self._programs[checks] = Program(wanted.defining(self._functors))
        return self._programs[checks]

    def _findings(self, program: Program, modules: list[Module], facts: Facts | None) -> list[Diagnostic]:
        for module in modules:
            require_form(program, module, "this check")
        functions = [function for module in modules for function in module.functions]

        def attempt(positions: list[int]) -> list[Diagnostic]:
            some = [functions[position] for position in positions]
            evaluation = Evaluation(program, some, self._functors, self._limits, facts=facts, modules=modules)
            with evaluation.database:
                phases = range(len(program.schema.phases))
                firings = [each for phase in phases for each in evaluation.firings(phase)]
                return list(map(diagnostic, findings(evaluation.inputs, firings)))

        found, skipped = without_undescribed([program], functions, attempt, "is not checked", "error")
        return skipped + found
