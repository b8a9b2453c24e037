"""Runs both sides of `mirlog compare` on one file, measures the results, and finds the functions that differ."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ..api import Query, Rewrite, decode_module, diff_hunks, display_name, uncompressed
from ..batch import Done, Job, names_mir
from ..engine import Error, Span, StrPath
from ..ir import Module, target_named
from ..language import check_settings
from .sides import Side, Steps

if TYPE_CHECKING:
    from ..llvm import Choice, Point, Splice, StoppedCompilation

_DIFF_LINES = 400
_CONTEXT_COLUMNS = 160
_CHANGED_COLUMNS = 4000
_LIVE_INS = re.compile(r"(?m)^( +liveins: )(.*)")
_LABEL = re.compile(r"(?m)^(?: *bb\.\d.*:|[-\w.$\"]+:(?: +;.*)?)\r?$")

Measures = Counter[str]


class ChangedFunction(NamedTuple):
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
    changes: list[ChangedFunction]

    @property
    def size(self) -> int:
        return sum(len(line) for change in self.changes for line in change.diff)


class CompareOptions(NamedTuple):
    """With a `point`, the sides run inside llc. With `diff`, each difference is printed whole."""

    measures: Sequence[StrPath] = ()
    point: Point | None = None
    cycles: bool = False
    diff: bool = False


class _Outcome(NamedTuple):
    """The text and the measures of each function of one side."""

    texts: dict[str, str]
    measures: dict[str, Measures]


class Comparing:
    """The `settings` among the `rules` go to each side that has such a parameter."""

    def __init__(
        self,
        sides: tuple[Side, Side],
        options: CompareOptions,
        rules: Mapping[str, Any],
        target: Mapping[str, str],
        llc: Choice,
    ) -> None:
        self._sides = [Steps(letter, side, rules) for letter, side in zip("AB", sides, strict=True)]
        self.sides = sides
        self.options = options
        self._target = target
        check_settings(rules["settings"], [program for side in self._sides for program in side.programs])
        body = "measure(_F, Measure, N), function(_F, Name)"
        self._query = Query(body, *options.measures, limits=rules["limits"])
        self._architectures = Query("function_target(_, Architecture, _)")
        self.rules = [side.pipeline.rules for side in self._sides]
        self.editing_rules = [side.editing_rules() for side in self._sides]
        warnings = [warning for side in self._sides for warning in side.pipeline.warnings]
        self.warnings = list(dict.fromkeys(warnings + self._query.warnings))
        self._tools = self._splice = None
        if options.point:
            from ..llvm import Splice, Tools

            self._splice = Splice(Tools(llc, target), options.point)
        elif any(side.first or side.last for side in self._sides):
            from ..llvm import Tools

            self._tools = Tools(llc, target)

    def __call__(self, job: Job) -> Done:
        name = display_name(job.source)
        results, (a, b) = self._compiled(self._splice, job) if self._splice else self._rewritten(job)

        functions = a.texts | b.texts
        changes, printed = [], []
        for function in functions:
            old, new = (side.texts.get(function, "") for side in (a, b))
            in_a, in_b = (side.measures.get(function, Counter()) for side in (a, b))
            if old == new and (in_a == in_b or not self._splice):
                continue
            diff = list(diff_hunks(old, new, set(_LABEL.findall(old))))
            shown = [_shortened(line.rstrip("\r")) for line in diff[:_DIFF_LINES]]
            edits = sum(line[0] in "+-" for line in diff)
            changes.append(ChangedFunction(name, function, edits, in_a, in_b, shown, len(diff) - len(shown)))
            if self.options.diff and diff:
                printed += [f"--- A {name} @{function}", f"+++ B {name} @{function}", *diff]

        total: Measures = Counter()
        for measures in a.measures.values():
            total.update(measures)
        return Done(
            output="".join(f"{line}\n" for line in printed).encode(errors="surrogateescape"),
            messages=list(dict.fromkeys(report for result in results for report in result.reports)),
            changed=bool(changes),
            result=Compared(len(functions), total, (results[0].firings, results[1].firings), changes),
        )

    def _rewritten(self, job: Job) -> tuple[list[Rewrite], list[_Outcome]]:
        module = decode_module(job.load(), job.source, **self._target)
        results = [side.run(module, self._tools, respell=True) for side in self._sides]
        modules = [result.module for result in results]
        a, b = map(self._texts, modules)
        if a != b and self._tools:
            # Each load renumbers the registers that are named as hints, so one is not enough.
            modules = [self._tools.run_passes(each, []) for each in modules]
            a, b = map(self._texts, modules)
        in_a = self._measure(modules[0])
        return results, [_Outcome(a, in_a), _Outcome(b, in_a if a == b else self._measure(modules[1]))]

    def _texts(self, module: Module) -> dict[str, str]:
        """LLVM recomputes some fields of MIR, and keeps live-ins in the order that it happened to find them."""
        texts = {function.name: _own_text(function.text()) for function in module.functions}
        if not self._tools:
            return texts
        for name, text in texts.items():
            body = re.split(r"(?m)^body:.*\n", text, maxsplit=1)[-1]
            texts[name] = _LIVE_INS.sub(lambda line: line[1] + ", ".join(sorted(line[2].split(", "))), body)
        return texts

    def _compiled(self, splice: Splice, job: Job) -> tuple[list[Rewrite], list[_Outcome]]:
        name = display_name(job.source)
        if names_mir(name):
            raise Error.at(Span(name), "with a point of llc's pipeline, compare starts from LLVM IR and not from MIR")
        stopped = splice.stop(uncompressed(job.load(), name), name)
        results = []
        keys = []
        outcomes = {}
        try:
            for side in self._sides:
                result = side.run(stopped.module, stopped.tools, respell=False)
                results.append(result)

                # A side without passes is llc as it is, so it keeps the pass that the other side replaces.
                place = stopped.place
                route = place.route if side.side.names else place.control
                key = (result.module.text(), route.start, tuple(route.between))
                keys.append(key)
                if key not in outcomes:
                    with side.blamed(name, result.firings):
                        start = stopped._replace(place=place._replace(route=route))
                        outcomes[key] = self._finished(splice, start, result.module)
        except Error as error:
            raise stopped.explained(error) from None
        return results, [outcomes[key] for key in keys]

    def _finished(self, splice: Splice, stopped: StoppedCompilation, edited: Module) -> _Outcome:
        from ..llvm import final_code

        assembly, _ = splice.resume(stopped, edited, "asm")
        mir = splice.final_mir(stopped, edited)
        functions = final_code(stopped, mir, assembly, self.options.cycles)

        # Without a table, rules cannot count a target's branches, but its bytes and its stack are known all the same.
        has_table = all(target_named(name).is_known for (name,) in self._architectures.run(mir).rows)
        measures = self._measure(mir) if has_table or self.options.measures else {}
        for name, function in functions.items():
            measures.setdefault(name, Counter()).update(function.measures)
        return _Outcome({name: function.text for name, function in functions.items()}, measures)

    def _measure(self, module: Module) -> dict[str, Measures]:
        found: dict[str, Measures] = {}
        if not module.functions:
            return found
        for measure, value, name in self._query.run(module).rows:
            found.setdefault(name, Counter())[measure] += value
        return found


def _own_text(text: str) -> str:
    """A function's text, without the parts of the module that stand above it."""
    starts = [found.start() for found in re.finditer(r"(?m)^(?:---|[ \t]*define\b)", text)]
    return text[max(starts, default=0) :]


def _shortened(line: str) -> str:
    most = _CONTEXT_COLUMNS if line[0] == " " else _CHANGED_COLUMNS
    return line if len(line) <= most else f"{line[:most]} …"
