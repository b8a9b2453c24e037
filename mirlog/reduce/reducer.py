"""The public class `Reducer`. It shrinks a module while it has a symptom, or while any other test holds of it.

`mirlog reduce` makes small test cases with it. A symptom is a problem that a check reports (a finding), an answer to a
query (a row), or a match of a pass's rule that asks for an edit (a firing).
"""

import functools
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from ..api import (
    Checker,
    Detector,
    Modules,
    Pipeline,
    Query,
    Symptom,
    find_symptoms,
    note,
    one_module,
    proof_lines,
    symptom_noun,
)
from ..engine import Error, Misuse, Span
from ..ir import Module
from ..llvm import Tools, is_mir
from .lit import lit_test
from .llvm_reduce import llvm_reduce, reduce_ir
from .machine import Hint, MachineReduction, same_target
from .trials import Predicate, Trials

_NUMBER = re.compile(r"(?<!\S)-?\d+\b")
_PREAMBLE = re.compile(r"(?m)^ *(?:; ModuleID|source_filename|target datalayout) = .*\n")


class Reducer:
    """Makes small tests. `run_pass` names the passes of LLVM that they are about, if any.

    The finding or the row is then one that those passes add, and a predicate is asked about what they give.
    """

    def __init__(
        self,
        *,
        run_pass: Sequence[str] = (),
        llc: str = "",
        llc_args: Sequence[str] = (),
        mcpu: str = "",
        mattr: str = "",
        mtriple: str = "",
    ) -> None:
        self._passes = [run_pass] if isinstance(run_pass, str) else list(run_pass)
        self._target = {"mcpu": mcpu, "mattr": mattr, "mtriple": mtriple}
        self._tools = Tools((llc, llc_args), self._target)

    def run(
        self,
        module: Modules,
        keep: Detector | Predicate,
        *,
        match: str = "",
        progress: Callable[[Module], object] = id,
    ) -> Module:
        """A small module for which `keep` still holds, and which LLVM's verifier accepts.

        `keep` is a `Checker`, a `Query` or a `Pipeline`, whose first finding, row or firing with `match` in its text
        is kept. Or it is any function that takes a module. `progress` is told of each smaller module.
        """
        module = one_module(module, **self._target)
        test: Predicate
        hint: Hint
        if isinstance(keep, Checker | Query | Pipeline):
            is_after_passes = self._passes and not isinstance(keep, Pipeline)
            goal = _Goal(keep, self._after_passes if is_after_passes else None, module, match)
            test, hint = goal.holds, goal.lines
        else:
            test = functools.partial(self._holds, keep)
            hint = _no_lines
            if not test(module):
                raise Error.at(Span(module.file), "the test does not hold of the input, so there is nothing to keep")

        valid = self._is_valid(module)
        if not valid:
            note(module.file, "LLVM's verifier rejects this input, so the result is not held to it")
        guards = [guard for guard in self._guards(keep) if guard(module)] if valid else []
        trials = Trials(module, [test, *guards], self._tools, progress)
        if is_mir(module):
            MachineReduction(trials, hint, valid).run()
        elif os.path.exists(llvm_reduce(self._tools)):
            guard = same_target(module)
            reduce_ir(self._tools, module.text(), lambda text: trials.attempt(text, also=guard))
        else:
            raise Misuse.of("--llc", f"reducing LLVM IR needs {llvm_reduce(self._tools)}, which does not exist")
        trials.attempt(_PREAMBLE.sub("", trials.text))
        return trials.best

    def lit_test(self, module: Module, rules: Pipeline | None = None) -> str:
        """A test that runs LLVM's passes on a module. It expects what they give now, or what `rules` give."""
        actual = expected = self._after_passes(module)
        if rules:
            expected = self._tools.run_passes(rules.run(module).module, [])
        write = functools.partial(lit_test, self._tools, module, self._passes, verify=self._is_valid(expected))
        test = write(expected)
        if test != write(actual):
            note(module.file, "the test expects what the rules give, so it fails until LLVM does the same")
        return test

    def _after_passes(self, module: Module) -> Module:
        return self._tools.run_passes(module, self._passes)

    def _holds(self, predicate: Predicate, module: Module) -> object:
        return predicate(self._after_passes(module) if self._passes else module)

    def _guards(self, keep: Detector | Predicate) -> Iterator[Predicate]:
        """The verifier has to accept a module and what the passes make of it, as far as it does for the input."""
        yield self._is_valid
        if self._passes:
            yield self._stays_valid
        if isinstance(keep, Pipeline):
            yield lambda module: self._is_valid(keep.run(module).module)

    def _stays_valid(self, module: Module) -> bool:
        return self._is_valid(self._after_passes(module))

    def _is_valid(self, module: Module) -> bool:
        try:
            self._tools.check(module, "rejects this")
        except Error:
            return False
        return True


class _Goal:
    """A module's first symptom with `match` in its text, and those like it.

    Given a way to run LLVM's passes, only the symptoms that those passes add count.
    """

    def __init__(
        self, detector: Detector, after_passes: Callable[[Module], Module] | None, module: Module, match: str
    ) -> None:
        self._detector = detector
        self._after_passes = after_passes
        symptoms = self._symptoms(module)
        matching = (each for each in symptoms if match in f"{module.file}:{each.line}: @{each.function}: {each.text}")
        if not (chosen := next(matching, None)):
            subject = "LLVM's passes add" if after_passes else "there is"
            condition = f" with '{match}' in it" if symptoms else ""
            raise Error.at(Span(module.file), f"{subject} no {symptom_noun(detector)}{condition} to keep")
        self._wanted = _identity(chosen)
        self._rank = self._alike(symptoms).index(chosen)

    def holds(self, module: Module) -> bool:
        return bool(self._alike(self._symptoms(module)))

    def lines(self, module: Module) -> set[int]:
        """The lines of the chosen symptom's proof. If LLVM's passes add the symptom, the lines of its whole blocks."""
        alike = self._alike(self._symptoms(module))
        symptom = alike[min(self._rank, len(alike) - 1)]
        if not self._after_passes:
            return proof_lines(self._detector, module, symptom)
        later = self._after_passes(module)
        lines = proof_lines(self._detector, later, symptom)
        blocks = {block.name for each, block in _placed().run(later).rows if {each.line, block.line} & lines}
        return {each.line for each, block in _placed().run(module).rows if block.name in blocks}

    def _alike(self, symptoms: list[Symptom]) -> list[Symptom]:
        return [each for each in symptoms if _identity(each) == self._wanted]

    def _symptoms(self, module: Module) -> list[Symptom]:
        found = find_symptoms(self._detector, module)
        if not self._after_passes:
            return found
        later = find_symptoms(self._detector, self._after_passes(module))
        added = Counter(map(_identity, later)) - Counter(map(_identity, found))
        return [each for each in later if _identity(each) in added]


def _identity(symptom: Symptom) -> tuple[str, str]:
    """Positions and counts may shrink with the code, so numbers are no part of it."""
    return symptom.function, _NUMBER.sub("", symptom.kind)


def _no_lines(_module: Module) -> set[int]:
    return set()


@functools.cache
def _placed() -> Query:
    return Query("instr(I, B, _)")


@functools.cache
def _counter() -> Query:
    return Query("N = count : instr(_, _, _)")


def instruction_count(module: Module) -> int:
    return int(_counter().run(module).rows[0].N)
