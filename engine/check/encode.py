"""Lowers typed rules to operations on 64-bit words, which are all that later stages know.

Each operator is marked with the primitive type that it works on, so that `<` is signed, unsigned, or on floats or text.
A cast becomes an equality. A record is a tuple that is stored once and known by its number. A value of a sum type,
which is a tagged union, becomes a number or a record, and `new T(...)` becomes the negated number of a record.
"""

from collections.abc import Iterator, Mapping

from ..diagnostics import Error
from . import floats
from .core import Clause, Goal, Literal, Op
from .flatten import fresh
from .types import Types


def encode(clause: Clause, typed: Mapping[str, str], types: Types) -> Clause:
    def kind(variable: str) -> str:
        return types.by_name[typed[variable]].kind

    def goals(written: tuple[Goal, ...]) -> Iterator[Goal]:
        for goal in written:
            match goal.op, goal.name:
                case Op.CONST, _:
                    yield goal._replace(value=_constant(goal, kind(goal.args[0])))
                case Op.PACK, "branch":
                    yield from _branch(goal, types)
                case Op.APPLY, "as":
                    yield goal._replace(op=Op.TEST, name="=", kind="number")
                case Op.APPLY, "new":
                    yield from _key(goal, " ".join([str(goal.value), *(typed[arg] for arg in goal.args[1:])]))
                case (Op.APPLY | Op.TEST, _):
                    operand = goal.args[1] if len(goal.args) > 1 else goal.args[0]
                    yield goal._replace(kind=kind(operand))
                case Op.REDUCE, name:
                    body = tuple(goals(goal.body))
                    yield goal._replace(body=body, kind="number" if name == "count" else kind(goal.target))
                case _:
                    yield goal._replace(body=tuple(goals(goal.body)))

    def is_float(variable: str) -> bool:
        return variable in typed and kind(variable) == "float"

    body = floats.with_equations(tuple(goals(clause.body)), is_float)
    return clause._replace(body=tuple(body), types=tuple(typed.items()))


def _constant(goal: Goal, kind: str) -> Literal:
    value = goal.value
    if not isinstance(value, int):
        return value
    if kind == "float":
        return float(value)
    least = 0 if kind == "unsigned" else -(1 << 63)
    if not least <= value < 1 << 64:
        raise Error.at(goal.span, f"this does not fit in a 64-bit {kind}")
    return value - (1 << 64) if value >= 1 << 63 else value


def _like(goal: Goal, op: Op, *args: str, name: str = "", value: Literal = 0) -> Goal:
    spans = dict(zip(goal.args, goal.spans, strict=True))
    return Goal(op, name, args, goal.span, tuple(spans.get(arg, goal.span) for arg in args), "number", value)


def _branch(goal: Goal, types: Types) -> Iterator[Goal]:
    out, *fields = goal.args
    sum_type, tag = types.branches[str(goal.value)]
    if sum_type.is_enum:
        yield _like(goal, Op.CONST, out, value=tag)
        return
    label, payload = fresh(), fresh()
    yield _like(goal, Op.CONST, label, value=tag)
    yield _like(goal, Op.PACK, payload, *fields)
    yield _like(goal, Op.PACK, out, label, payload)


def _key(goal: Goal, signature: str) -> Iterator[Goal]:
    """`new T(values)` is the negated number of the record [the types' names, [values]]."""
    out, *values = goal.args
    label = fresh()
    payload = fresh()
    record = fresh()
    yield _like(goal, Op.CONST, label, value=signature)
    yield _like(goal, Op.PACK, payload, *values)
    yield _like(goal, Op.PACK, record, label, payload)
    yield _like(goal, Op.APPLY, out, record, name="neg")
