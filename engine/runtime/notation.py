"""Converts single values to and from their text in a fact file, which holds one relation, or table, a row to a line.

`mirlog run` runs plain Datalog programs, which read and write such files instead of IR. The notation is that of
Soufflé, another Datalog engine, so that the same files serve both. Beside numbers and strings there are records, which
are tuples such as `[1, nil]`, and the branches of sum types, which are tagged unions such as `$Branch(2)`. These may
nest.

factreader.py, factwriter.py and factdatabase.py use this for the values that they do not convert themselves. The
answers of a query on IR show records and branches in the same way, through `compound`.
"""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from ..schema import Type, display
from .values import Value, Values, Variant

_SPACE = re.compile(r"\s*")
_QUOTED = re.compile(r'"((?:\\.|[^"\\])*)"')
_BARE = {"]": re.compile(r"[^,\]]*"), ")": re.compile(r"[^,)]*")}
"""A field without quotes, by the bracket that closes its record or branch."""
_BRANCH = re.compile(r"\$\s*([\w?.]+)")


def compound(branch: str, fields: Sequence[str] | None) -> str:
    if not branch:
        return "nil" if fields is None else f"[{', '.join(fields)}]"
    return f"${branch}({', '.join(fields)})" if fields else f"${branch}"


def spell(values: Values, words: Iterable[int], type: Type, quote: bool = False) -> list[str]:
    """Spells machine words. With `quote`, the symbols inside a record are quoted."""

    def leaf(value: Value, _type: Type) -> str:
        if isinstance(value, str) and quote and type.kind != "symbol":
            return '"' + re.sub(r'["\\]', r"\\\g<0>", value) + '"'
        return spell_float(value, ".17g") if isinstance(value, float) else str(value)

    return values.fold_all(words, type, leaf, compound)


def spell_float(value: float, form: str) -> str:
    """As C's printf does, which shows the sign of a NaN."""
    if math.isnan(value) and math.copysign(1, value) < 0:
        return "-nan"
    return format(value, form)


def parser(type: Type, types: Mapping[str, Type]) -> Callable[[str], Value]:
    """Reads a whole cell, and raises ValueError if it is not a value of the type."""

    def nested(cell: str) -> Value:
        reader = _NotationReader(cell, types)
        value = reader.value(type)
        if reader.rest():
            raise ValueError
        return value

    simple: dict[str, Callable[[str], Value]] = {"number": int, "unsigned": _unsigned, "float": float, "symbol": str}
    return simple.get(type.kind, nested)


def _unsigned(text: str) -> int:
    return int(text, 0 if text[:2] in ("0x", "0b") else 10)


class _NotationReader:
    def __init__(self, text: str, types: Mapping[str, Type]) -> None:
        self._text, self._types, self._at = text, types, 0

    def rest(self) -> str:
        return self._text[self._at :].strip()

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self._text, self._at)
        self._at = found.end() if found else self._at
        return found

    def _take(self, token: str, required: bool = True) -> bool:
        self._match(_SPACE)
        found = self._text.startswith(token, self._at)
        if required and not found:
            raise ValueError
        self._at += len(token) * found
        return found

    def value(self, type: Type, closing: str = "]") -> Value:
        self._match(_SPACE)
        if type.kind == "record":
            return None if self._take("nil", required=False) else self._fields("[", type.fields, "]")
        if type.kind == "sum":
            name = self._match(_BRANCH)
            fields = {display(known.name): known.fields for known in type.branches}.get(name[1] if name else "")
            if not name or fields is None:
                raise ValueError
            bare = not fields and not self.rest().startswith("(")
            return Variant(name[1], () if bare else self._fields("(", fields, ")"))
        if type.kind == "symbol" and (quoted := self._match(_QUOTED)):
            return re.sub(r"\\(.)", r"\1", quoted[1])
        text = self._match(_BARE[closing])
        return parser(type, self._types)(text[0] if text else "")

    def _fields(self, opening: str, names: tuple[str, ...], closing: str) -> tuple[Value, ...]:
        self._take(opening)
        values = []
        for position, name in enumerate(names):
            self._take("," if position else "")
            values.append(self.value(self._types[name], closing))
        self._take(closing)
        return tuple(values)
