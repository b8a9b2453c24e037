"""Helps to build the Datalog conditions, or atoms, that replace a pattern in a rule. MIR and LLVM IR both use it.

A pattern is an instruction between backquotes that a rule is to match, such as `{D} = S_MOV_B32 0`. The engine knows no
patterns, so mir_patterns.py and ll.py turn each into lookups in the tables of opcodes and operands.
"""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager

from ...engine import LIBRARY_SCOPE, Atom, Call, Const, Error, Expr, Literal, Name, Quote, Span, Test, Var
from ...ir import HOLE, Malformed, Token

EXACT = "a template says exactly what to build, so it has no '|', '...' or '_'"

_SORTS = {"reg": "operand_reg", "imm": "operand_imm", "block": "operand_block", "text": "operand_text"}
_unique = itertools.count()


class Lowering:
    def __init__(self, quote: Quote) -> None:
        self.quote, self.span = quote, quote.span

    def at(self, text: str) -> Span:
        """Where some of the quote's text stands."""
        span, offset = self.span, max(0, self.quote.text.find(text))
        *above, last = self.quote.text[:offset].split("\n")
        if not above:
            return span._replace(column=span.column + 1 + offset)
        return Span(span.file, span.line + len(above), len(last) + 1, self.quote.text.split("\n")[len(above)])

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except Malformed as error:
            raise Error.at(self.at(error.culprit), error.message) from None

    def variable(self, name: str) -> Var:
        hole = next((hole[0] for hole in HOLE.finditer(self.quote.text) if hole[1] == name), "")
        return Var(name, self.at(hole))

    def hidden(self) -> Var:
        return Var(f"_quoted{next(_unique)}", self.span)

    def constant(self, value: int | str) -> Const:
        return Const("symbol" if isinstance(value, str) else "integer", value, self.span)

    def atom(self, relation: str, *args: Expr | int | str) -> Atom:
        values = tuple(self.constant(arg) if isinstance(arg, int | str) else arg for arg in args)
        return Atom(Name("relation", relation, self.span, LIBRARY_SCOPE), values, self.span)

    def typed(self, op: str, type: str, *args: Expr) -> Call:
        return Call(op, args, self.span, Name("type", type, self.span, LIBRARY_SCOPE))

    def equal(self, left: Expr, right: Expr) -> Test:
        return Test("=", (left, right), self.span)

    def one_of(self, instr: Var, opcodes: list[str]) -> list[Literal]:
        if len(opcodes) == 1:
            return [self.atom("opcode", instr, opcodes[0])]
        name = self.hidden()
        return [Test("in", (name, *map(self.constant, opcodes)), self.span), self.atom("opcode", instr, name)]

    def capture(self, text: str) -> tuple[Var, list[Literal]]:
        """The variable for an operand of a pattern, and what binds its hole, if it is one with a sort."""
        if not (hole := HOLE.fullmatch(text)):
            if HOLE.search(text):
                raise Malformed("in a pattern, a hole is a whole operand", text)
            return self.hidden(), []
        if not hole[2]:
            return self.hidden() if hole[1] == "_" else self.variable(hole[1]), []
        if hole[2] not in _SORTS:
            raise Malformed(f"a hole captures an operand, or with a colon its {', '.join(_SORTS)}", text)
        operand = self.hidden()
        return operand, [self.atom(_SORTS[hole[2]], operand, self.variable(hole[1]))]

    def same(self, operand: Var, token: Token) -> Atom:
        """The operand is this number, or has this text."""
        if token.kind == "imm":
            return self.atom("operand_imm", operand, token.value)
        return self.atom(
            "operand_name" if token.kind in ("virtual", "block") else "operand_constant", operand, token.name
        )
