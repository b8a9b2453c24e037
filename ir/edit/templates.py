"""The base class for filling in templates, which mir/templates.py and ll/templates.py complete for their formats.

A template is the code in backquotes that a rule writes, such as `{R} = lshr {T} {X}, {K}`, and a hole is a variable in
braces there. The matches of a rule mostly share one template, so each hole is turned into text for all of them at once.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from ..errors import Malformed
from .names import Group, Spellings, grouped

_PLAIN_KINDS = ("number", "unsigned", "symbol")


class Templates(ABC):
    def __init__(self, names: Spellings) -> None:
        self.names = names

    @abstractmethod
    def instructions(
        self, codes: Sequence[int], functions: Sequence[int], indentations: Sequence[str], locations: Sequence[str]
    ) -> list[str]:
        """Each ends in a newline, and has a debug location if one is given."""

    @abstractmethod
    def operands(self, codes: Sequence[int], functions: Sequence[int], is_result: bool = False) -> list[str]:
        """Templates of one operand each."""

    @abstractmethod
    def registers(self, registers: Sequence[int], functions: Sequence[int], is_result: bool = False) -> list[str]:
        """Each as an operand without flags."""

    def _each(
        self, codes: Sequence[int], functions: Sequence[int], fill: Callable[[Group], Iterable[str]]
    ) -> list[str]:
        groups = grouped(self.names.keys, codes, functions)
        if len(groups) == 1:
            return list(fill(groups[0]))
        texts = [""] * len(codes)
        for group in groups:
            filled = iter(fill(group))
            for run in group.runs:
                texts[run] = islice(filled, run.stop - run.start)
        return texts

    def _plain(self, kind: str, values: Sequence[object]) -> list[str]:
        if kind == "Instr":
            raise Malformed(
                "a template cannot copy an instruction; capture its operands, as in `{D} = {Op} {All:rest}`"
            )
        if kind not in _PLAIN_KINDS:
            raise Malformed(f"a template cannot hold a value of the type {kind}")
        return list(map(str, values))


def formatted(format: str, columns: Sequence[Iterable[object]], count: int) -> list[str]:
    """A text for each of so many rows."""
    return list(map(format.format, *columns)) if columns else [format.format()] * count


def escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
