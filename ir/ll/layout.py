"""Finds the sizes, alignments and field offsets of the types in a module of LLVM IR, for ir/relations/types.py.

Those depend on the module's data layout, and mirlog does not compute them itself. It writes a small module that has the
same layout and one global for each type, and has LLVM measure that.
"""

import functools
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from ..errors import Malformed
from . import llvm
from .scope import Scope
from .structure import Structure, structure_of

_TARGET = re.compile(r'target\s+(?:triple|datalayout)\s*=\s*"[^"]*"')
_BYTE_TYPE = re.compile(r'(?<![-\w$.%"])b(?=\d)')
"""A newer LLVM has `b8`, which is as large as `i8`."""


class Size(NamedTuple):
    """In bytes, with the padding that an array would have between its elements. `offsets` are those of the fields."""

    size: int
    alignment: int
    offsets: list[int]


class ModuleTypes:
    """`structures` has some types and all that those are made of."""

    def __init__(self, scope: Scope, types: Iterable[str]) -> None:
        self._scope = scope
        self.structures: dict[str, Structure] = {}
        waiting = list(types)
        while waiting:
            if (type := waiting.pop()) not in self.structures:
                with suppress(Malformed):  # A rule may write a type that does not exist. The verifier reports that.
                    self.structures[type] = structure_of(scope.members.body(type))
                    waiting += self.structures[type].members

    @functools.cached_property
    def sizes(self) -> dict[str, Size]:
        """The size of each type. One that is opaque or scalable, or that holds such a type, has none."""
        sized = self._sized()
        if not sized:
            return {}
        members = self._scope.members
        statements = [
            *_TARGET.findall(self._scope.text),
            *(f"{type} = type {members.body(type)}" for type in sized if type[0] == "%"),
            *(f"@{number} = external global [1 x {type}]" for number, type in enumerate(sized)),
        ]
        measured = llvm.measure(_BYTE_TYPE.sub("i", "\n".join(statements)), self._scope.file)
        return {type: Size(*each) for type, each in zip(sized, measured, strict=True)}

    def _sized(self) -> list[str]:
        """The types that have a size, each after its members."""
        sized: dict[str, None] = {}
        waiting = {
            type: each for type, each in self.structures.items() if each.kind not in ("other", "scalable vector")
        }
        while ready := [type for type, each in waiting.items() if all(member in sized for member in each.members)]:
            for type in ready:
                sized[type] = None
                del waiting[type]
        return list(sized)
