"""Actions as data."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress, repeat
from typing import Any, NamedTuple

from ...engine import Span

Values = tuple[tuple[str, Any], ...]
"""Each with its type."""


class Key:
    """Something that rules make from values. In one round there is one object for each, so `is` compares them."""

    __slots__ = ("_sort_key", "text", "values")

    text: str
    values: Values
    _sort_key: tuple[Any, ...] | None

    @staticmethod
    def fill(keys: Iterable["Key"], texts: Iterable[str], rows: Iterable[Values]) -> None:
        """Keys are made empty, as they can hold each other."""
        for key, text, values in zip(keys, texts, rows, strict=False):
            key.text, key.values, key._sort_key = text, values, None

    def sort_key(self) -> tuple[Any, ...]:
        if self._sort_key is None:
            self._sort_key = sort_key(self.values)
        return self._sort_key


class New(Key):
    """A register or block that does not exist yet, by the values that rules name it with."""

    __slots__ = ()

    def order(self) -> tuple[Any, ...]:
        """New things are numbered by the place in the IR of what their names hold, whatever else those hold."""
        things: list[tuple[str, Any]] = []
        words: list[tuple[str, Any]] = []
        for pair in self.values:
            (words if pair[0] == "symbol" else things).append(pair)
        return sort_key(things), words[1:], words[:1]


class Code(Key):
    """The `text` of a template, and the values of its variables."""

    __slots__ = ()


def sort_key(values: Iterable[tuple[str, Any]]) -> tuple[Any, ...]:
    key: list[Any] = []
    for kind, value in values:
        key += (kind, 1, value.sort_key()) if isinstance(value, Key) else (kind, 0, value)
    return tuple(key)


class Rule(NamedTuple):
    name: str
    priority: int
    place: Span

    def __str__(self) -> str:
        return f"the rule '{self.name}'" if self.name else f"the rule at {self.place.file}:{self.place.line}"


class Action(NamedTuple):
    """`subject` is the type of the first argument."""

    name: str
    subject: str
    args: tuple[Any, ...]

    def sort_key(self) -> tuple[Any, ...]:
        return self.name, *sort_key(zip(repeat(""), self.args))


_action = functools.partial(tuple.__new__, Action)


class Head(NamedTuple):
    """One action of a rule, with a column for each argument and a row for each firing."""

    name: str
    subject: str
    columns: Sequence[Sequence[Any]]

    def actions(self) -> Iterator[Action]:
        return map(_action, zip(repeat(self.name), repeat(self.subject), zip(*self.columns, strict=True)))

    def action(self, row: int) -> Action:
        return Action(self.name, self.subject, tuple(column[row] for column in self.columns))


class Firings(NamedTuple):
    """All those of one rule in one round."""

    rule: Rule
    heads: list[Head]

    def size(self) -> int:
        return len(self.heads[0].columns[0])

    def each(self) -> Iterator[tuple[Action, ...]]:
        return zip(*map(Head.actions, self.heads), strict=True)

    def only(self, kept: Sequence[bool]) -> "Firings":
        heads = [head._replace(columns=[list(compress(each, kept)) for each in head.columns]) for head in self.heads]
        return Firings(self.rule, heads)


Request = tuple[Rule, Action]


class Batch(NamedTuple):
    """What one head of a rule asks for in one function. A row has the arguments of an action."""

    rule: Rule
    name: str
    subject: str
    rows: list[tuple[Any, ...]]

    def request(self, row: tuple[Any, ...]) -> Request:
        return self.rule, Action(self.name, self.subject, row)

    def requests(self) -> list[Request]:
        rule, name, subject, rows = self
        return [(rule, _action((name, subject, row))) for row in rows]


Blame = Callable[[Rule, Action], None]
"""Is told of each action before it is carried out, so that an error can name it."""

PLACEMENTS = {"insert_before": "before", "insert_after": "after", "prepend": "start", "append": "end"}
PLACEMENTS |= {"move_before": "before", "move_after": "after", "move_to_start": "start", "move_to_end": "end"}


def placement(action: Action) -> tuple[str, Any]:
    """Where an insertion or a move goes: before or after an instruction, or to the start or end of a block."""
    return PLACEMENTS[action.name], action.args[action.name.startswith("move")]
