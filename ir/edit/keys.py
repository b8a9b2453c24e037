"""Decodes the values by which rules name things that do not exist yet: `new Block(...)`, `new Reg(...)` and templates.

Such a value is called a key. The engine gives each a negative number, which tells it from the things in the IR, and
equal arguments give the same key. The editor needs the arguments back, to fill in templates and to name new things in a
stable order. A template is the code that a rule writes in backquotes, such as `{R} = lshr {T} {X}, {K}`.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple

from ...engine import Halt, Type, Values
from ..debug_lines import WithoutDebugLines
from ..tokens import Cache

KEYED = ("Block", "Reg", "Code")
"""The kinds of values that rules can make."""


_NEW = {kind: f"{kind} (new)" for kind in KEYED}


class New(NamedTuple):
    """A register or block that does not exist yet, by the values that rules name it with. Each has its kind."""

    values: tuple[tuple[str, Any], ...]


class FilledTemplate(NamedTuple):
    """The text of a template, and the values of its variables."""

    text: str
    values: tuple[tuple[str, Any], ...]


class KeySignature:
    """What many keys have in common: the kind that they make, the kinds of their values, and a template's text."""

    def __init__(self, made: str, kinds: Sequence[str], template: str = "") -> None:
        self.made, self.kinds, self.template = made, kinds, template
        self.words = [place for place, kind in enumerate(kinds, 1) if kind == "symbol"]
        """Where a key's row has symbols."""
        self.things = [(place, kind) for place, kind in enumerate(kinds, 1) if kind != "symbol"]
        """Where it has any other value, each with its kind."""


class Keys:
    """`rows` has each key's signature and then its values, among which other keys stay numbers."""

    def __init__(self, values: Values, kind_of: Callable[[Type], str], view: WithoutDebugLines | None = None) -> None:
        """`view` is what the rules were shown, if that was not all of the IR."""
        self._values, self._kind_of, self._view = values, kind_of, view
        self.rows: dict[int, tuple[Any, ...]] = {}
        self.made: dict[str, list[int]] = {kind: [] for kind in KEYED}
        self._orders: dict[int, tuple[Any, ...]] = {}

    def decode(self, words: array[int], type: Type) -> Sequence[Any]:
        """A column of an action. Things in the IR and keys stay numbers."""
        if self._kind_of(type) in KEYED:
            try:
                self._load(words)
            except Halt:
                self.rows.clear()  # Some keys lack the ones that they hold.
                raise
        return self._renumbered(words if type.kind == "number" else self._values.decode(words, type), type)

    def _renumbered(self, column: Sequence[Any], type: Type) -> Sequence[Any]:
        return self._view.renumbered(self._kind_of(type), column) if self._view else column

    def _load(self, words: Iterable[int]) -> None:
        while fresh := [word for word in set(words).difference(self.rows) if word < 0]:
            held = []
            for (made, *types), keys, columns in self._values.keys(fresh):
                kinds = list(map(self._kind_of, types))
                held += [column for kind, column in zip(kinds, columns, strict=True) if kind in KEYED]
                decoded = list(map(self._renumbered, map(self._values.decode, columns, types), types))
                self._add(self._kind_of(made), kinds, keys, decoded)
            words = chain.from_iterable(held)

    def _add(self, made: str, kinds: list[str], keys: list[int], columns: list[Sequence[Any]]) -> None:
        signatures: Iterable[KeySignature] = repeat(KeySignature(made, kinds))
        if made == "Code" and columns:
            texts, *columns = columns
            signatures = map(
                Cache[object, KeySignature](lambda text: KeySignature(made, kinds[1:], str(text))).__getitem__, texts
            )
        self.rows.update(zip(keys, zip(signatures, *columns, strict=False), strict=False))
        self.made.setdefault(made, []).extend(keys)

    def value(self, kind: str, word: Any) -> Any:
        """A key as an object, for showing it. Any other value is left as it is."""
        if kind not in KEYED or word >= 0:
            return word
        signature, *values = self.rows[word]
        pairs = tuple((kind, self.value(kind, value)) for kind, value in zip(signature.kinds, values, strict=True))
        return FilledTemplate(signature.template, pairs) if signature.made == "Code" else New(pairs)

    def order(self, key: int) -> tuple[Any, ...]:
        """Templates sort by the values in their holes. What exists comes before what is new."""
        if (order := self._orders.get(key)) is None:
            row = self.rows[key]
            values = zip(row[0].kinds, row[1:], strict=True)
            order = self._orders[key] = *self.flattened(values), "", row[0].template
        return order

    def naming_order(self, key: int) -> tuple[Any, ...]:
        """New things are numbered by the place in the IR of what their names hold, whatever else those hold."""
        row = self.rows[key]
        things = self.flattened([(kind, row[place]) for place, kind in row[0].things])
        words = [row[place] for place in row[0].words]
        return things, words[1:], words[:1]

    def flattened(self, values: Iterable[tuple[str, Any]]) -> list[Any]:
        flat: list[Any] = []
        for kind, value in values:
            if kind in _NEW and value < 0:
                flat += _NEW[kind], self.order(value)
            else:
                flat += kind, value
        return flat
