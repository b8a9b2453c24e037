"""Decides which CPU a function is for, as llc does."""

from typing import NamedTuple

from ..engine import Error, Span
from .definitions import architecture_of
from .model import Definition
from .target import DEFAULT_ARCHITECTURE, Subtarget, Target, target_named


class Options(NamedTuple):
    """A function's "target-cpu" beats `cpu`, and `attributes` are applied after its "target-features"."""

    cpu: str = ""
    attributes: str = ""
    triple: str = ""

    def target(self, stated: str) -> Target:
        return target_named(architecture_of(self.triple) or stated or DEFAULT_ARCHITECTURE)

    def subtarget(self, target: Target, definition: Definition, place: Span) -> Subtarget:
        cpu = definition.attributes.get("target-cpu") or self.cpu
        features = f"{definition.attributes.get('target-features', '')},{self.attributes}"
        if target.is_known and cpu == self.cpu and not target.subtarget(cpu, ""):
            raise Error.at(place, f"LLVM 22 has no CPU '{cpu}' on {target.name}")
        return target.subtarget(cpu, features) or Subtarget(cpu, -1, ())
