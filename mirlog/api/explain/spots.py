"""Finds the function, block or instruction that `--at` names, so that `why` and `why-not` can keep to that place.

Edits renumber instructions, so the place is followed through the rounds of a pipeline by its line.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from ...engine import Misuse, suggestion
from ...ir import Facts, Module
from ..names import PLACES, Speller


class Spot(NamedTuple):
    """A function, block or instruction. What a pass puts in its place keeps its line."""

    kind: str
    function: int
    """The function's line."""
    line: int

    def things(self, names: Speller) -> list[int]:
        found = [n for n in names.members("Function", 0) if names.locate("Function", n).line == self.function]
        for kind in PLACES[1 : PLACES.index(self.kind) + 1]:
            found = [member for parent in found for member in names.members(kind, parent)]
        return [thing for thing in found if names.locate(self.kind, thing).line == self.line]

    def covers(self, names: Speller, kind: str, value: Any) -> bool:
        """Whether a value is this thing, or a part of it."""
        if not names.place(kind, value) or PLACES.index(kind) < PLACES.index(self.kind):
            return False
        while kind != self.kind:
            kind, value = names.parent(kind, value)
        return names.locate(kind, value).line == self.line

    def readings(self, names: Speller) -> Iterator[tuple[str, list[int]]]:
        """What a variable of a rule may stand for, the best first: this thing, or what it is in."""
        kind = self.kind
        things = self.things(names)
        yield kind, things
        while kind != "Function":
            parents = [names.parent(kind, thing) for thing in things]
            kind = parents[0][0]
            things = sorted({parent for _, parent in parents})
            yield kind, things


def modules_with_spot(modules: list[Module], text: str) -> list[Module]:
    """The modules that have the place. If none has, the first is returned, so that `find_spot` reports the error."""
    found = []
    for module in modules:
        with suppress(Misuse):
            if find_spot(module, text):
                found.append(module)
    return found or modules[:1]


def find_spot(module: Module, text: str) -> Spot:
    """`text` is a name such as `@f:bb.0:3`, a line, or `file:line`."""
    names = Speller(Facts(module.functions))
    file, _, line = text.rpartition(":")
    for kind in reversed(PLACES[:3]):
        if text.startswith("@"):
            found = names.find(kind, text)
        elif line.isascii() and line.isdecimal() and (not file or f"/{module.file}".endswith(f"/{file}")):
            found = [thing for thing in _all(names, kind) if str(names.locate(kind, thing).line) == line]
        else:
            raise Misuse.of("--at", f"expected a line of {module.file}, or a name such as @f:bb.0:3, not '{text}'")
        if found:
            return Spot(kind, names.facts.function(kind, found[0]).place().line, names.locate(kind, found[0]).line)
    functions = (names.spell("Function", n) for n in _all(names, "Function"))
    hint = "" if ":" in text else suggestion(text, functions)
    raise Misuse.of("--at", f"{module.file} has no function, block or instruction at {text}{hint}")


def _all(names: Speller, kind: str) -> range:
    return range(names.facts.count(kind))
