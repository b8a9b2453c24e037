"""Makes a hole that a rule uses in several patterns mean one value.

A pattern is a quoted instruction that a rule is to match, and a hole is a variable in braces in it. Plain Datalog would
take a repeated `{X}` for the very same operand, which two instructions never share, and `{R:reg}` for the register
without its sub-register. So dialect.py has each rule adjusted here first. Then `{X}` may be in two instructions, and
`{R:reg}` does not take `%0.sub0` for `%0.sub1`.
"""

from collections.abc import Iterator, Mapping

from ...engine import LIBRARY_SCOPE, And, Atom, Component, Literal, Match, Name, Not, Or, Rule, Statement, Var
from ...ir import HOLE
from .formats import is_machine_pattern
from .mir_patterns import holder
from .rests import with_marked_rests


def with_same_values(statements: tuple[Statement, ...]) -> tuple[Statement, ...]:
    return tuple(map(_statement, statements))


def _statement(statement: Statement) -> Statement:
    if isinstance(statement, Component):
        return statement._replace(body=with_same_values(statement.body))
    if not isinstance(statement, Rule):
        return statement
    body = _literal(_with_repeats(statement.body, set()), {})
    return with_marked_rests(statement._replace(body=body))


def _with_repeats(literal: Literal, outer: set[str]) -> Literal:
    """Tells each pattern which of its operands an earlier pattern has captured, or one around it."""
    if isinstance(literal, Not):
        return literal._replace(body=_with_repeats(literal.body, outer))
    if isinstance(literal, Or):
        return Or(tuple(_with_repeats(part, outer) for part in literal.parts))
    captured, written = set(outer), list(_conjuncts(literal))
    parts = [_capturing(part, captured) if isinstance(part, Match) else part for part in written]
    parts = [_with_repeats(part, captured) if isinstance(part, Not | Or) else part for part in parts]
    return literal if parts == written else And(tuple(parts))


def _capturing(match: Match, captured: set[str]) -> Match:
    holes = {name for name, sort in HOLE.findall(match.pattern.text) if not sort}
    repeated = tuple(sorted(holes & captured))
    captured |= holes
    return match._replace(repeated=repeated)


def _literal(literal: Literal, outer: Mapping[str, Var]) -> Literal:
    """`outer` has the operand that holds each register, from the patterns around the literal."""
    if isinstance(literal, Not):
        return literal._replace(body=_literal(literal.body, outer))
    if isinstance(literal, Or):
        return Or(tuple(_literal(part, outer) for part in literal.parts))
    parts = list(_conjuncts(literal))
    holders, links = dict(outer), []
    for register, operand in (pair for part in parts if isinstance(part, Match) for pair in _holes(part)):
        if (first := holders.setdefault(register, operand)) != operand:
            links.append(_same_part(first, operand))
    for part in (part for part in parts if isinstance(part, Atom) and part.name.text == "operand_reg"):
        match part.args:
            case (Var() as other, Var() as held) if held.name in holders and other.name != "_" and not part.columns:
                links.append(_same_part(holders[held.name], other))
    inner = [_literal(part, holders) if isinstance(part, Not | Or) else part for part in parts]
    return And((*inner, *links)) if holders or inner != parts else literal


def _conjuncts(literal: Literal) -> Iterator[Literal]:
    if isinstance(literal, And):
        yield from (inner for part in literal.parts for inner in _conjuncts(part))
    else:
        yield literal


def _holes(match: Match) -> list[tuple[str, Var]]:
    registers = dict.fromkeys(name for name, sort in HOLE.findall(match.pattern.text) if sort == "reg" and name != "_")
    if not registers or not is_machine_pattern(match.pattern.text):
        return []
    return [(register, holder(match, register)) for register in registers]


def _same_part(first: Var, second: Var) -> Atom:
    return Atom(Name("relation", "same_sub_register", second.span, LIBRARY_SCOPE), (first, second), second.span)
