"""Lists the operand and result types of the built-in comparisons and functors, for type inference to check rules by.

A functor is Soufflé's word for an operator or a function on values, such as `+` or `strlen`.
"""

from typing import NamedTuple

from ..schema import PRIMITIVES

Kinds = frozenset[str]

NUMBER, UNSIGNED, FLOAT, SYMBOL = (frozenset([name]) for name in PRIMITIVES)
INTEGRAL = NUMBER | UNSIGNED
NUMERIC = INTEGRAL | FLOAT
ORDERED = NUMERIC | SYMBOL
ANY: Kinds = frozenset()

CONSTANTS = {"integer": NUMERIC, "unsigned": UNSIGNED, "float": FLOAT, "symbol": SYMBOL}
COMPARISONS = {
    **dict.fromkeys(["=", "!="], ANY),
    **dict.fromkeys(["<", "<=", ">", ">="], ORDERED),
    **dict.fromkeys(["match", "contains"], SYMBOL),
}


class Signature(NamedTuple):
    """The types that each operand may have, and how many operands there may be.

    Without a `result`, the result and all operands have one type, which is among `operands[0]`.
    """

    operands: tuple[Kinds, ...]
    counts: range
    result: Kinds | None = None


def _uniform(names: str, kinds: Kinds, least: int, most: int = 0) -> dict[str, Signature]:
    return dict.fromkeys(names.split(), Signature((kinds,), range(least, (most or least) + 1)))


_MANY = 250
FUNCTORS = {
    **_uniform("+", ORDERED, 2),
    **_uniform("- * / ^", NUMERIC, 2),
    **_uniform("% band bor bxor bshl bshr bshru land lor lxor", INTEGRAL, 2),
    **_uniform("neg", NUMBER | FLOAT, 1),
    **_uniform("bnot lnot", INTEGRAL, 1),
    **_uniform("min max", ORDERED, 2, _MANY),
    **_uniform("range", NUMERIC, 2, 3),
    **_uniform("cat", SYMBOL, 1, _MANY),
    "autoinc": Signature((), range(1), NUMBER),
    "ord": Signature((ANY,), range(1, 2), NUMBER),
    "strlen": Signature((SYMBOL,), range(1, 2), NUMBER),
    "substr": Signature((SYMBOL, NUMBER, NUMBER), range(3, 4), SYMBOL),
    "to_number": Signature((ORDERED,), range(1, 2), NUMBER),
    "to_unsigned": Signature((ORDERED,), range(1, 2), UNSIGNED),
    "to_float": Signature((ORDERED,), range(1, 2), FLOAT),
    "to_string": Signature((ORDERED,), range(1, 2), SYMBOL),
}
