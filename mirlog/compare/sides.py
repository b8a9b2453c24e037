"""Describes one side of `mirlog compare`, which is a list of rule passes and LLVM's passes, and runs it on a module."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from ..api import Pipeline, Rewrite
from ..engine import Error, Program, Span
from ..ir import Module
from ..language import request, rule_file, rule_label
from ..llvm import split_passes

if TYPE_CHECKING:
    from ..llvm import Tools


class Side(NamedTuple):
    """A name that starts with `llc:` or `opt:` is one of LLVM's passes."""

    names: Sequence[str] = ()
    settings: Mapping[str, Any] = MappingProxyType({})
    disable: Sequence[str] = ()

    def __str__(self) -> str:
        return self.described("the input")

    def described(self, unchanged: str) -> str:
        """`unchanged` is what a side without passes is called."""
        text = ", ".join(self.names) or unchanged
        if self.settings:
            text += " with " + ", ".join(f"{name}={value}" for name, value in self.settings.items())
        if self.disable:
            text += " without " + ", ".join(self.disable)
        return text


class Steps:
    """LLVM's passes, then rules, then LLVM's again. Each part may be missing."""

    def __init__(self, letter: str, side: Side, rules: Mapping[str, Any]) -> None:
        self.letter = letter
        self.side = side
        self.first, names, self.last = split_passes(side.names)
        settings = {**rules["settings"], **side.settings}
        self.programs = [Program(request([rule_file(name, "passes")], settings)) for name in names]
        known = {name for program in self.programs for name in program.schema.parameters}
        shared = {name: value for name, value in rules["settings"].items() if name in known}
        self.pipeline = Pipeline(*names, **{**rules, "settings": shared | dict(side.settings)}, disable=side.disable)

    def editing_rules(self) -> list[str]:
        """The labels of the rules that do more than report."""
        rules = (rule for program in self.pipeline.programs for phase in program.schema.phases for rule in phase.rules)
        editing = (rule for rule in rules if any(not action.startswith("report") for action, _ in rule.actions))
        return list(dict.fromkeys(rule_label(rule.name, rule.span) for rule in editing))

    def run(self, module: Module, tools: Tools | None, respell: bool) -> Rewrite:
        """With `respell`, the result is as LLVM spells it."""
        with self.blamed(module.file, Counter()):
            result = self.pipeline.run(tools.run_passes(module, self.first) if tools and self.first else module)
        if not tools or not (respell or self.last):
            return result
        with self.blamed(module.file, result.firings):
            return result._replace(module=tools.run_passes(result.module, self.last))

    @contextmanager
    def blamed(self, file: str, firings: Counter[str]) -> Iterator[None]:
        """An error inside the `with` block gets a note that names this side, and the rules that have fired."""
        try:
            yield
        except Error as error:
            remark = f"this is in side {self.letter}, {self.side.described('which has no passes')}"
            if fired := [rule for rule, count in firings.items() if count]:
                remark += f", after the edits of the rule{'s' if len(fired) > 1 else ''} {', '.join(fired)}"
            first, *others = error.diagnostics
            raise type(error)(first._replace(notes=(*first.notes, (Span(file), remark))), *others) from None
