"""The registry of input relations, which are the tables about the IR that rules start from.

The other modules here define a function for each relation, and register it under its name with a decorator such as
`@by_rows` or `@by_columns`. `Inputs` holds the functions of IR that rules are to run on. The engine calls it with a
relation's name when a rule first needs that, so no other relation is built.
"""

from __future__ import annotations

import functools
import itertools
from array import array
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from ...engine import Coded, digest, fingerprint, remember
from ..facts import Facts
from ..mir.reader import empty_function
from ..module import Function, Module
from ..target import Target
from .namesakes import NamedRegisters, refuse_namesakes

T = TypeVar("T")

Columns = Sequence[Sequence[Any]]
Rows = Iterable[tuple[Any, ...]]

# Markers that may stand among the `mentioned` names.
ALL_OPCODES, ALL_REGISTERS = "*opcodes", "*registers"
OTHER_FORMS = "*forms"
"""The other forms of each opcode are described too."""


class Inputs(Facts):
    """Called with the name of a relation, it gives that.

    `mentioned` has the physical registers and opcodes that rules name. They are described even if unused.
    `properties` has those of opcodes that rules ask about, or is None if that may be any.
    """

    def __init__(
        self, functions: list[Function], mentioned: Collection[str] = (), properties: Collection[str] | None = None
    ) -> None:
        super().__init__(functions)
        self.mentioned, self.properties = mentioned, properties
        self.modules: Sequence[Module] = ()
        """Those that the functions are from. They need be given only for the sake of one that has no functions."""
        self.shared: dict[object, Any] = {}

    def __call__(self, relation: str) -> Columns:
        if describes_registers(relation):
            self._refuse_namesakes()
        columns = RELATIONS[relation](self)
        if _WHOLE_IF.get(relation) not in self.mentioned:
            return columns
        whole = _whole(relation, tuple(dict.fromkeys((each.target, each.subtarget.cpu) for each in self.functions)))
        return [_joined(own, more) for own, more in itertools.zip_longest(columns, whole, fillvalue=())]

    def _refuse_namesakes(self) -> None:
        if len({part.lines.target for part in self.parts}) > 1:
            refuse_namesakes(
                NamedRegisters(
                    self.functions[part.first].file,
                    part.lines.target.name,
                    [token.value for token in part.lines.tokens if token.kind == "physical"],
                )
                for part in self.parts
            )


RELATIONS: dict[str, Callable[[Inputs], Columns]] = {}


def by_columns(build: Callable[[Inputs], Columns]) -> Callable[[Inputs], Columns]:
    RELATIONS[build.__name__] = build
    return build


def by_rows(build: Callable[[Inputs], Rows]) -> Callable[[Inputs], Rows]:
    RELATIONS[build.__name__] = lambda inputs: list(zip(*build(inputs), strict=True))
    return build


_WHOLE_IF: dict[str, str] = {}


def whole_if(marker: str) -> Callable[[Callable[[Inputs], Rows]], Callable[[Inputs], Rows]]:
    """For a relation about the opcodes or registers in use. With the marker, it is about all that the target has."""

    def register(build: Callable[[Inputs], Rows]) -> Callable[[Inputs], Rows]:
        _WHOLE_IF[build.__name__] = marker
        return by_rows(build)

    return register


def describes_registers(relation: str) -> bool:
    return _WHOLE_IF.get(relation) == ALL_REGISTERS


@functools.lru_cache(32)
def _whole(relation: str, cpus: tuple[tuple[Target, str], ...]) -> Columns:
    """This takes a second for AMDGPU, so it is cached on disk too."""

    def build() -> Columns:
        functions = [empty_function(target, target.subtarget(cpu, "")) for target, cpu in cpus]
        kind = "opcode" if _WHOLE_IF[relation] == ALL_OPCODES else "register"
        names = dict.fromkeys(name for target, _ in cpus for name in target.names(kind))
        columns = RELATIONS[relation](Inputs(functions, names))
        return [list(column) if isinstance(column[0], str) else array("q", column) for column in columns]

    tables = [(target.identity, cpu) for target, cpu in cpus]
    return remember(digest("whole", relation, tables, fingerprint(Path(__file__).parents[1])), build)


def _joined(own: Sequence[Any], whole: Sequence[Any]) -> Sequence[Any]:
    return whole + array("q", own) if isinstance(whole, array) else [*whole, *own]


OF_TARGET: set[str] = set()
"""The relations that depend on nothing but the targets. They are large, so a database keeps no copy for each file."""


def of_target(build: Callable[[Inputs], Rows]) -> Callable[[Inputs], Rows]:
    """Such a relation is built once for each set of targets."""
    built: dict[tuple[Target, ...], Columns] = {}

    def columns(inputs: Inputs) -> Columns:
        targets = tuple(dict.fromkeys(part.lines.target for part in inputs.parts))
        if targets not in built:
            built[targets] = list(map(_compact, zip(*build(inputs), strict=True)))
        return built[targets]

    OF_TARGET.add(build.__name__)
    RELATIONS[build.__name__] = columns
    return build


def _compact(column: Sequence[Any]) -> Sequence[Any]:
    """A form that the engine loads quickly."""
    if not isinstance(column[0], str):
        return array("q", column)
    positions = {text: position for position, text in enumerate(dict.fromkeys(column))}
    return Coded(list(positions), array("q", map(positions.__getitem__, column)))


def shared(compute: Callable[[Inputs], T]) -> Callable[[Inputs], T]:
    """For what several relations are made from. It is computed once."""

    @functools.wraps(compute)
    def get(inputs: Inputs) -> T:
        if compute not in inputs.shared:
            inputs.shared[compute] = compute(inputs)
        result: T = inputs.shared[compute]
        return result

    return get


def spread(owners: Iterable[int], groups: Sequence[Collection[Any]]) -> Columns:
    """A row for each member of each group, with the group's owner."""
    flatten = itertools.chain.from_iterable
    return list(flatten(map(itertools.repeat, owners, map(len, groups)))), list(flatten(groups))
