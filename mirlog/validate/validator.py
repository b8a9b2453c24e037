"""The public class `Validator`, which looks for miscompiles between two versions of a module, for `mirlog validate`.

It interprets both versions of each changed function on the same inputs, and gives a verdict: they agree, they differ,
or it cannot tell.
"""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Callable, Iterator

from ..api import Modules, Pipeline, one_module, read_all
from ..engine import DEFAULT_LIMITS, Diagnostic, Error, Limits, Program, Span, StrPath
from ..ir import Module
from ..language import request
from ..rules import LIBRARY
from .changes import find_change
from .constants import Globals
from .linking import Translations, Version
from .listing import Listing, Meanings, Model
from .machine import World, lanes_of
from .observations import shown
from .questions import questions
from .search import Findings, Search, Sides
from .suspects import find_suspects
from .verdicts import Verdict

_MODELS = {"mir": "amdgpu.dl", "ll": "ll.dl"}
_DATA_LAYOUT = re.compile(r"(?m)^target datalayout = .*")
_CALLEE = re.compile(r'@("[^"]*"|[-$.\w]+)')
_SHOWN_INPUTS, _SHOWN_LANES, _SHOWN_FIRINGS = 12, 8, 3
_BLAMED_IN_A_MODULE = 10
"""Finding a firing takes a proof, so only the first differences of a module get one."""

Blame = Callable[[int], list[str]]
"""Gives the firings that have edited the instruction at a line."""


class Validator:
    """Runs both versions of functions on the same inputs. `models` are rule files that say what more opcodes do.

    The same `seed` gives the same verdicts. `effort` scales the number of runs.
    """

    def __init__(self, *models: StrPath, seed: int = 0, effort: float = 1.0, limits: Limits = DEFAULT_LIMITS) -> None:
        self._files, self._seed, self._effort, self._limits = models, seed, effort, limits
        self._meanings = Meanings()
        self._translations = Translations(self._meanings)
        self._model = functools.cache(self._compile)
        own = (self._model(form).program.warnings for form in _MODELS if models)
        self.warnings: list[Diagnostic] = list(dict.fromkeys(itertools.chain(*own)))

    def _compile(self, form: str) -> Model:
        files = [LIBRARY / "validate" / _MODELS[form], *self._files]
        return Model(Program(request(files, None)), self._meanings, self._limits)

    def run(self, pipeline: Pipeline, module: Modules) -> list[Verdict]:
        """Validate what some passes do to a module, or to several. A difference names the firings behind it."""
        if not isinstance(pipeline, Pipeline):
            raise TypeError(f"expected a Pipeline, but got {type(pipeline).__name__}")
        results = ((each, pipeline.run(each).module) for each in read_all(module))
        return [verdict for before, after in results for verdict in self.compare(before, after, made_by=pipeline)]

    def compare(
        self, before: Modules, after: Modules, *, made_by: Pipeline | None = None, only: list[str] | None = None
    ) -> list[Verdict]:
        """A verdict for each of the old functions whose code differs, or `only` for some."""
        before, after = one_module(before), one_module(after)
        if len({function.form for module in (before, after) for function in module.functions[:1]}) > 1:
            raise Error.at(Span(after.file), f"one of this file and {before.file} is MIR, and the other LLVM IR")
        present = {function.name for function in after.functions}
        lost = (each for each in before.functions if each.name not in present)
        reason = "the new version has no such function"
        missing = [Verdict(before.file, each.place().line, each.name, "unknown", reason) for each in lost]
        shared = present.intersection(function.name for function in before.functions)
        names = changed_functions(before, after) if only is None else [name for name in only if name in shared]
        return (self._judge_all(before, after, names, made_by) if names else []) + missing

    def _judge_all(self, before: Module, after: Module, names: list[str], made_by: Pipeline | None) -> list[Verdict]:
        sides = self._sides(before, after, names)
        blame = _blame(made_by, before) if made_by else None
        verdicts: list[Verdict] = []
        for name in names:
            may_blame = sum(each.outcome == "differs" for each in verdicts) < _BLAMED_IN_A_MODULE
            verdict = self._judge(sides, name, blame if may_blame else None)
            if verdict.outcome == "differs" and not made_by and _is_called_only_here(before, name):
                reason = "the versions differ, but the function is internal, so the change may rest on its callers"
                verdict = Verdict(*verdict[:3], "unknown", reason)
            verdicts.append(verdict)
            sides.old.forget()
            sides.new.forget()
        return verdicts

    def _sides(self, before: Module, after: Module, names: list[str]) -> Sides:
        form = before.functions[0].form
        slots: dict[str, range] = {}
        versions = []
        # opt gives a module without a data layout that of its target, and reads it accordingly.
        layouts = _DATA_LAYOUT.findall(before.text() + after.text())[:1] if form == "ll" else []
        for module in (before, after):
            # LLVM IR has calls that the machine enters. Both sides number the changed functions alike.
            text = "\n".join([module.text(), *layouts]) if form == "ll" else ""
            globals = Globals(text, slots)
            wanted = _with_callees(module, names) if form == "ll" else names
            listings = self._model(form).listings(module, wanted, questions(text, globals.types))
            versions.append(Version(listings, globals, self._translations, singly=False))
        old, new = versions
        changes = {name: find_change(old.listings[name], new.listings[name]) for name in names}
        return Sides(old, new, changes, has_undefined_behaviour=form == "ll")

    def _judge(self, sides: Sides, name: str, blame: Blame | None) -> Verdict:
        old, new = sides.old.listings[name], sides.new.listings[name]
        place = old.facts.names.locate("Function", list(sides.old.listings).index(name))
        verdict = Verdict(place.file, place.line, name, "unknown")
        if reason := old.unfit or new.unfit or _mismatch(old, new):
            return verdict._replace(reason=reason)
        change, findings = sides.changes[name], Search(sides, name, self._seed, self._effort).run()
        verdict = verdict._replace(
            runs=findings.runs,
            cut_off=findings.cut_off,
            reached=len(findings.old_reached) + len(findings.new_reached),
            changed=len(change.old) + len(change.new),
        )
        if findings.found:
            return _explained(verdict, sides, findings, blame)
        if reason := _why_unknown(verdict, findings):
            return verdict._replace(reason=reason)
        return verdict._replace(outcome="agrees")


def changed_functions(before: Module, after: Module) -> list[str]:
    new = {function.name: function for function in after.functions}
    pairs = ((old, new.get(old.name, old)) for old in before.functions)
    return [old.name for old, other in pairs if old is not other and _code(old.text()) != _code(other.text())]


def _code(text: str) -> str:
    """A function's text starts with whatever lies between it and the function before."""
    start = re.search(r"(?m)^[ \t]*(define\b|body:)", text)
    return text[start.start() if start else 0 :].rstrip()


def _with_callees(module: Module, names: list[str]) -> list[str]:
    """Some functions of LLVM IR, followed by all the others that they may call by name."""
    others = {function.name: function for function in module.functions}
    wanted = [others.pop(name) for name in names]
    for caller in wanted:
        if others:
            called = dict.fromkeys(name.strip('"') for name in _CALLEE.findall(caller.text()))
            has_escapes = any("\\" in name for name in called)
            wanted += [others.pop(name) for name in list(others if has_escapes else called) if name in others]
    return [function.name for function in wanted]


def _is_called_only_here(module: Module, name: str) -> bool:
    text, spelt = module.text(), re.escape(name)
    is_internal = re.search(rf'(?m)^[ \t]*define (internal|private) [^@\n]*@"?{spelt}"?\(', text)
    return bool(is_internal) and len(re.findall(rf'@"?{spelt}"?\(', text)) > 1


def _mismatch(old: Listing, new: Listing) -> str:
    if [each.type for each in old.parameters] != [each.type for each in new.parameters]:
        return "the versions have different parameters"
    return "the versions have different wave sizes" if old.lanes != new.lanes else ""


def _why_unknown(verdict: Verdict, findings: Findings) -> str:
    if findings.doubt:
        return findings.doubt
    if verdict.runs and (verdict.reached or not verdict.changed):
        return ""
    setback = "".join(reason for reason, _ in findings.setbacks.most_common(1))
    if not verdict.runs:
        return f"no run could be compared: {setback}"
    others = f"; {findings.setbacks.total()} could not be compared: {setback}" if setback else ""
    return f"none of {verdict.runs} runs reached the change{others}"


def _explained(verdict: Verdict, sides: Sides, findings: Findings, blame: Blame | None) -> Verdict:
    assert findings.found
    old, new = (version.listings[verdict.function] for version in (sides.old, sides.new))
    suspects = find_suspects(sides, verdict.function, findings.found)

    def spelt(listing: Listing, number: int) -> str:
        names = listing.facts.names
        place = names.locate("Instr", number)
        text = place.text.strip() if listing is old else listing.facts.instructions[number].opcode
        return f"{names.spell('Instr', number)}{f' (line {place.line})' if listing is old else ''}: {text}"

    changes = [f"old {spelt(old, suspects.old)}"] if suspects.old is not None else []
    changes += [f"new {spelt(new, suspects.new)}"] if suspects.new is not None else []
    firings: list[str] = []
    if blame:
        # What a pass puts in has the line of the instruction that it replaces, or stands beside.
        candidates = ((old, suspects.old), (new, suspects.new), (old, suspects.last_shared))
        lines = (
            listing.facts.names.locate("Instr", number).line for listing, number in candidates if number is not None
        )
        firings = next(filter(None, map(blame, lines)), [])
    return verdict._replace(
        outcome="differs",
        reason=findings.found.difference.text,
        input=list(_shown_inputs(findings.found.world, old)),
        observed="" if suspects.old_observer is None else spelt(old, suspects.old_observer),
        changes=changes,
        firings=firings,
    )


def _blame(pipeline: Pipeline, module: Module) -> Blame:
    edits = functools.cache(lambda: pipeline.explain(module))

    def firings(line: int) -> list[str]:
        try:
            return [f"{step.text}  [{step.rule}]" for step in itertools.islice(edits().why(at=line), _SHOWN_FIRINGS)]
        except Error:  # Nothing stands at that line.
            return []

    return firings


def _shown_inputs(world: World, listing: Listing) -> Iterator[str]:
    """A vector register is given in the lanes that are active at the start."""
    lanes = lanes_of(world.inputs.mask)
    if listing.mask:
        yield f"exec = {world.inputs.mask:#x}"
    values = [(name, value) for name, value in world.registers.items() if name in (listing.live_ins or [name])]
    values += [(f"[{address:#x}]", value) for (address, _), value in world.memory.reads.items()]
    for name, value in values[:_SHOWN_INPUTS]:
        if isinstance(value, list):
            some = ", ".join(f"{shown(value[lane])} in lane {lane}" for lane in lanes[:_SHOWN_LANES])
            yield f"{name} = {some}{', ...' if len(lanes) > _SHOWN_LANES else ''}"
        else:
            yield f"{name} = {shown(value)}"
    if len(values) > _SHOWN_INPUTS:
        yield f"and {len(values) - _SHOWN_INPUTS} more"
