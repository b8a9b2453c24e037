"""Decides which target, CPU and features a function is for, as llc does.

`Options` holds the user's `--mcpu`, `--mattr` and `--mtriple`. The readers of MIR and LLVM IR combine those with the
module's triple and each function's attributes. The result selects the table of opcodes and registers, and the features
and latencies that rules see.
"""

from __future__ import annotations

from typing import NamedTuple

from ..engine import Error, Span, suggestion
from .definitions import FunctionDefinition
from .target import ADD_REMEDY, DEFAULT_ARCHITECTURE, Subtarget, Target, feature_switches, target_named
from .triples import architecture_of, cpu_of


class Options(NamedTuple):
    """A function's "target-cpu" beats `cpu`, which beats the CPU that a triple names.

    `attributes` are applied after a function's "target-features".
    """

    cpu: str = ""
    attributes: str = ""
    triple: str = ""

    def in_module(self, stated: str) -> Options:
        """The options for a module that states a triple. It holds unless `triple` names something else."""
        is_overridden = self.triple and (cpu_of(self.triple) or architecture_of(self.triple) != architecture_of(stated))
        return self if is_overridden else self._replace(triple=stated)

    def target(self) -> Target:
        return target_named(architecture_of(self.triple) or DEFAULT_ARCHITECTURE)

    def subtarget(self, target: Target, definition: FunctionDefinition, place: Span) -> Subtarget:
        """A name that the user gives must be known. One in the file may come from a newer LLVM."""
        cpu = definition.attributes.get("target-cpu") or self.cpu or cpu_of(self.triple)
        if target.is_known:
            if cpu and cpu == self.cpu and not target.has("cpu", cpu):
                raise Error.at(place, _unknown(target, "CPU", cpu))
            for feature, _ in feature_switches(self.attributes):
                if not target.has("feature", feature):
                    raise Error.at(place, _unknown(target, "feature", feature))
        return target.subtarget(cpu, f"{definition.attributes.get('target-features', '')},{self.attributes}")


def _unknown(target: Target, kind: str, name: str) -> str:
    if hint := suggestion(name, target.names(kind.lower())):
        return f"{target.lacks(kind, name)}{hint} If another LLVM has it, {ADD_REMEDY}"
    return f"{target.lacks(kind, name)}; if another LLVM has it, {ADD_REMEDY}"
