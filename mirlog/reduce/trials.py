"""Tests the smaller versions of a file that `mirlog reduce` proposes, and keeps the last one that passes.

It also has the search for the parts that can go, which is delta debugging.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

from ..api import Pipeline, parse
from ..engine import Error, digest
from ..ir import Module
from ..llvm import Tools

T = TypeVar("T")

Predicate = Callable[[Module], object]


class Trials:
    """`best` is the last candidate that passed every one of the `tests`, and `kept` is told of each."""

    def __init__(
        self, best: Module, tests: Sequence[Predicate], tools: Tools, kept: Callable[[Module], object]
    ) -> None:
        self.best = best
        self.tools = tools
        self._tests = tests
        self._kept = kept
        self._failed: set[str] = set()

    @property
    def text(self) -> str:
        return self.best.text()

    def attempt(self, text: str, repair: Pipeline | None = None, also: Predicate = bool) -> bool:
        """Whether a candidate passes, after a `repair`. One that mirlog or LLVM cannot work on does not."""
        if text == self.text:
            return True
        key = digest(text, bool(repair))
        if key in self._failed:
            return False
        try:
            module = self._parse(text)
            if repair and (result := repair.run(module)).changed:
                module = self._parse(result.module.text())
            passes = all(test(module) for test in (also, *self._tests))
        except Error:
            passes = False
        if passes:
            self.best = module
            self._kept(module)
        else:
            self._failed.add(key)
        return passes

    def _parse(self, text: str) -> Module:
        return parse(text, self.best.file, **self.tools.target)


def shrink(items: Sequence[T], suffices: Callable[[list[T]], bool]) -> None:
    """Delta debugging: leave out all the items, then each half, and so on down to each single one.

    Later items are tried first, as a use has to go before its definition.
    """
    kept = list(items)
    size = len(items)
    while kept and size:
        end = len(kept)
        while end > 0:
            start = max(0, end - size)
            if suffices(rest := kept[:start] + kept[end:]):
                kept = rest
            end = start
        size = min((size + 1) // 2, len(kept)) if size > 1 else 0
