"""Runs two pipelines on one file, and finds the functions that they leave different."""

from __future__ import annotations

import dataclasses
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..api import Pipeline, Query, decode_module, diff_hunks
from ..batch import Done, Job
from ..engine import Diagnostic, Misuse, Program
from ..ir import Function, Module
from ..language import check_settings, request, rule_file

if TYPE_CHECKING:
    from ..llvm import Choice, Tools

LLVM = ("llc:", "opt:")
_DIFF_LINES = 400
_CONTEXT_COLUMNS, _CHANGED_COLUMNS = 160, 4000
_LIVE_INS = re.compile(r"(?m)^( +liveins: )(.*)")

Measures = Counter[str]


class Side(NamedTuple):
    """A name that starts with `llc:` or `opt:` is one of LLVM's passes."""

    names: Sequence[str]
    settings: Mapping[str, str]
    disable: Sequence[str]

    def __str__(self) -> str:
        settings = ", ".join(f"{name}={value}" for name, value in self.settings.items())
        words = [", ".join(self.names) or "the input", settings and f"with {settings}"]
        return " ".join(filter(None, [*words, f"without {', '.join(self.disable)}" if self.disable else ""]))


class Change(NamedTuple):
    """A function that differs. `diff` has the first lines, and `omitted` counts the rest."""

    file: str
    function: str
    lines: int
    a: Measures
    b: Measures
    diff: list[str]
    omitted: int


class Compared(NamedTuple):
    """One file. `measures` are side A's, over all its functions."""

    functions: int
    measures: Measures
    firings: tuple[Counter[str], Counter[str]]
    changes: list[Change]

    @property
    def size(self) -> int:
        return sum(len(line) for change in self.changes for line in change.diff)


class _Steps:
    """LLVM's passes, then rules, then LLVM's again. Each part may be missing."""

    def __init__(self, side: Side, rules: Mapping[str, Any]) -> None:
        ours = [number for number, name in enumerate(side.names) if not name.startswith(LLVM)]
        start, end = (ours[0], ours[-1] + 1) if ours else (0, 0)
        if end - start != len(ours):
            raise Misuse.of(", ".join(side.names), "LLVM's passes may come before or after rules, but not between them")
        self.first, self.last = ([name[4:] for name in part] for part in (side.names[:start], side.names[end:]))
        if not all(self.first + self.last):
            raise Misuse.of(", ".join(side.names), "expected the name of one of LLVM's passes after the colon")
        names, settings = side.names[start:end], {**rules["settings"], **side.settings}
        self.programs = [Program(request([rule_file(name, "passes")], settings)) for name in names]
        known = {name for program in self.programs for name in program.schema.parameters}
        shared = {name: value for name, value in rules["settings"].items() if name in known}
        self.pipeline = Pipeline(*names, **{**rules, "settings": shared | dict(side.settings)}, disable=side.disable)

    def run(self, module: Module, tools: Tools | None) -> tuple[Module, Counter[str], list[Diagnostic]]:
        """With LLVM on either side, the result is as LLVM spells it."""
        result = self.pipeline.run(tools.run_passes(module, self.first) if tools and self.first else module)
        return tools.run_passes(result.module, self.last) if tools else result.module, result.firings, result.reports


class Comparing:
    """The `settings` among the `rules` go to each side that has such a parameter."""

    def __init__(
        self,
        sides: tuple[Side, Side],
        measures: Sequence[Path],
        rules: Mapping[str, Any],
        target: Mapping[str, str],
        llc: Choice,
    ) -> None:
        self._sides, self._target = [_Steps(side, rules) for side in sides], target
        check_settings(rules["settings"], [program for side in self._sides for program in side.programs])
        self._query = Query("measure(_F, Measure, N), function(_F, Name)", *measures, limits=rules["limits"])
        self.rules = [side.pipeline.rules for side in self._sides]
        warnings = [warning for side in self._sides for warning in side.pipeline.warnings]
        self.warnings = list(dict.fromkeys(warnings + self._query.warnings))
        self._tools = None
        if any(side.first or side.last for side in self._sides):
            from ..llvm import Tools

            self._tools = Tools(llc, target)

    def __call__(self, job: Job) -> Done:
        module = decode_module(job.load(), job.source, **self._target)
        (a, fired_a, said_a), (b, fired_b, said_b) = (side.run(module, self._tools) for side in self._sides)
        differing = self._differing(a, b)
        if (
            differing and self._tools
        ):  # Each load renumbers the registers that are named as hints, so one is not enough.
            a, b = (self._tools.run_passes(each, []) for each in (a, b))
            differing = self._differing(a, b)
        in_a = self._measure(a)
        in_b = self._measure(dataclasses.replace(b, functions=[new for _, new in differing if new]))
        changes = [self._change(module.file, old, new, in_a, in_b) for old, new in differing]
        total: Measures = Counter()
        for measures in in_a.values():
            total.update(measures)
        functions = len(a.functions) + sum(old is None for old, _ in differing)
        messages = list(dict.fromkeys(said_a + said_b))
        return Done(
            messages=messages, changed=bool(changes), result=Compared(functions, total, (fired_a, fired_b), changes)
        )

    def _text(self, function: Function | None) -> str:
        """LLVM recomputes some fields, and keeps live-ins in the order that it happened to find them."""
        if not function:
            return ""
        if self._tools and function.form == "mir":
            return _LIVE_INS.sub(lambda line: line[1] + ", ".join(sorted(line[2].split(", "))), function.body())
        return function.text()[len(function.around.lead) :]

    def _differing(self, a: Module, b: Module) -> list[tuple[Function | None, Function | None]]:
        old, new = ({function.name: function for function in side.functions} for side in (a, b))
        pairs = ((old.get(name), new.get(name)) for name in old | new)
        return [(one, other) for one, other in pairs if one is not other and self._text(one) != self._text(other)]

    def _measure(self, module: Module) -> dict[str, Measures]:
        found: dict[str, Measures] = {}
        for measure, value, name in self._query.run(module).rows if module.functions else ():
            found.setdefault(name, Counter())[measure] += value
        return found

    def _change(
        self, file: str, old: Function | None, new: Function | None, a: dict[str, Measures], b: dict[str, Measures]
    ) -> Change:
        name = next(function.name for function in (old, new) if function)
        labels = set(old.labels()) if old else ()
        lines = list(diff_hunks(self._text(old), self._text(new), labels))
        shown = [_shortened(line.rstrip("\r")) for line in lines[:_DIFF_LINES]]
        changed = sum(line[0] in "+-" for line in lines)
        return Change(
            file, name, changed, a.get(name, Counter()), b.get(name, Counter()), shown, len(lines) - len(shown)
        )


def _shortened(line: str) -> str:
    most = _CONTEXT_COLUMNS if line[0] == " " else _CHANGED_COLUMNS
    return line if len(line) <= most else f"{line[:most]} …"
