"""Rules that report problems in IR."""

from collections.abc import Mapping

from .engine.diagnostics import Diagnostic
from .engine.program import DEFAULT_LIMITS, NO_FUNCTORS, Facts, Program
from .engine.run.arena import Limits
from .engine.run.functors import Function as Functor
from .evaluation import Evaluation
from .ir.edit.apply import apply
from .ir.model import Module
from .modules import StrPath, reported
from .passes import diagnostic, request, rule_file, shipped
from .settings import Settings, check_settings
from .supply import check_facts


class Checker:
    """The `report` actions of some rule files, or without any of the shipped checks. Other actions are left undone."""

    def __init__(
        self,
        *rules: StrPath,
        settings: Settings | None = None,
        functors: Mapping[str, Functor] = NO_FUNCTORS,
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        paths = [rule_file(name, "checks") for name in rules or shipped("checks")]
        self._program = Program(request([], settings)._replace(imports=tuple(map(str, paths))))
        self._functors, self._limits = dict(functors), limits
        self.warnings = list(self._program.warnings)
        check_settings(settings, [self._program])

    def run(self, module: Module, facts: Facts | None = None) -> list[Diagnostic]:
        check_facts(facts, [self._program])
        evaluation = Evaluation(self._program, module.functions, self._functors, self._limits, facts=facts)
        with reported(), evaluation.database:
            firings = [f for phase in range(len(self._program.schema.phases)) for f in evaluation.firings(phase)]
            reports = (f._replace(heads=[h for h in f.heads if h.name.startswith("report")]) for f in firings)
            return list(map(diagnostic, apply(evaluation.locator, [each for each in reports if each.heads]).findings))
