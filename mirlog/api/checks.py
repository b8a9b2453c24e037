"""Rules that report problems in IR."""

from collections.abc import Mapping

from ..engine import DEFAULT_LIMITS, NO_FUNCTORS, Diagnostic, Facts, Functor, Limits, Program, StrPath
from ..ir import Module, apply
from ..language import Settings, check_settings, request, rule_file, shipped
from .evaluation import Evaluation
from .facts import check_facts
from .passes import diagnostic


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
        self._program = Program(request([], settings)._replace(imports=tuple(map(str, paths))).defining(functors))
        self._functors, self._limits = dict(functors), limits
        self.warnings = list(self._program.warnings)
        check_settings(settings, [self._program])

    def run(self, module: Module, facts: Facts | None = None) -> list[Diagnostic]:
        check_facts(facts, [self._program])
        evaluation = Evaluation(self._program, module.functions, self._functors, self._limits, facts=facts)
        with evaluation.database:
            firings = [f for phase in range(len(self._program.schema.phases)) for f in evaluation.firings(phase)]
            reports = (f._replace(heads=[h for h in f.heads if h.name.startswith("report")]) for f in firings)
            return list(map(diagnostic, apply(evaluation.locator, [each for each in reports if each.heads]).findings))
