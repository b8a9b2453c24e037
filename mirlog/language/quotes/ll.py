"""Translates a pattern of LLVM IR in a rule into plain Datalog conditions, and checks the text of a template.

Both are instructions between backquotes. A pattern matches existing code, and a template describes new code.
"""

import re
from collections.abc import Iterator

from ...engine import And, Expr, Literal, Not, Or, Quote, Var
from ...ir import HOLE, Malformed
from ...ir.ll import (
    PROPERTIES,
    SOURCES,
    TAIL_MARKERS,
    WITHOUT_RESULT,
    Cursor,
    Operand,
    Parsed,
    Role,
    float_literal,
    integer_literal,
    token_of,
)
from . import ll_mistakes
from .lowering import EXACT, Lowering

_OPCODE = re.compile(rf"^[ \t]*(?:\S+\s*=\s*)?(?:(?:{'|'.join(TAIL_MARKERS)})\s+)?(#?[a-z]\w*)", re.MULTILINE)
_GLOBAL = re.compile(r"\s*(?:define|declare|[@{]\S+\s*=(?:\s+\S+)*?\s+(?:global|constant|alias|ifunc))\s")

_ANY = r"(?:\{[^{}]*\}|_)"
_TYPE = rf"(?:{_ANY}|i\d+|ptr|half|bfloat|float|double|<[^<>]*>)"
_OPEN_OPCODE = re.compile(
    rf"\s*(?:\S+\s*=\s*)?(?:commutative\s+)?{_ANY}\s+(?:(?:nsw|nuw|exact|fast)\s+)*"
    rf"(?:{_TYPE}\s+[-\d{{_%@(]|(?:.*[\s,])?\((?:\S+\s*=\s*)?(?:commutative\s+)?(?:{'|'.join(PROPERTIES)})\s)"
)


def has_open_opcode(text: str) -> bool:
    """Whether a pattern with a hole for its opcode is LLVM IR. An operand with a type, or a nested one, shows that."""
    return bool(_OPEN_OPCODE.match(text))


def is_global(text: str) -> bool:
    """Whether a template defines or declares a variable, an alias or a function."""
    return bool(_GLOBAL.match(text))


def check_template(text: str) -> None:
    """Refuses the mistakes that show in a template's text. The rest is checked once its holes have been filled."""
    if re.search(r"(?<!\S)(?:_|\|)(?![^\s,)])", text):
        raise Malformed(EXACT)
    first = None if is_global(text) else _OPCODE.match(text.strip())
    if first and (first[0] != first[1] or " " in text.strip()) and not text.strip().endswith(")"):
        ll_mistakes.require(first[1], PROPERTIES, "opcode")


class IRPattern(Lowering):
    """`captured` has the holes that an earlier operand of the whole pattern has bound."""

    def __init__(self, quote: Quote, captured: set[str] | None = None) -> None:
        super().__init__(quote)
        self._captured = set() if captured is None else captured

    def lower(self, subject: Expr, needs_result: bool = False) -> Literal:
        text = HOLE.sub(lambda hole: "...".ljust(len(hole[0])) if hole[2] == "rest" else hole[0], self.quote.text)
        parsed, instr = Parsed(cursor := Cursor(text, holes=True), is_pattern=True), self.hidden()
        if cursor.word:
            raise Malformed("a pattern is one instruction", cursor.word)
        ll_mistakes.check(parsed, self.quote.text)
        if needs_result and ll_mistakes.gives_nothing(parsed):
            raise Malformed(f"this {parsed.opcode} has no result, so it is no operand", parsed.opcode)
        parts = [self.equal(subject, instr), *self._opcode(instr, parsed), *self._keywords(instr, parsed)]
        before = set(self._captured)
        operands: Literal = And(tuple(self._operands(instr, parsed, is_swapped=False)))
        if parsed.is_commutative:
            self._captured.intersection_update(before)
            operands = Or((operands, And(tuple(self._operands(instr, parsed, is_swapped=True)))))
        return And((*parts, operands, *self._rest(instr, parsed), *self._no_further_operands(instr, parsed)))

    def _any(self) -> Var:
        return Var("_", self.span)

    def _text(self, relation: str, *arguments: Var | str, text: str) -> Iterator[Literal]:
        """The relation's last column is some text, or binds a hole."""
        if hole := HOLE.fullmatch(text):
            yield self.atom(relation, *arguments, self.variable(hole[1]))
        elif HOLE.search(text):
            raise Malformed("in a pattern, a hole is a whole type", text)
        elif text != "_":
            yield self.atom(relation, *arguments, text)

    # The instruction itself

    def _opcode(self, instr: Var, parsed: Parsed) -> Iterator[Literal]:
        if not parsed.has_any_opcode:
            yield from self.one_of(instr, parsed.opcodes)
            return
        hole = HOLE.fullmatch(parsed.opcode)
        yield self.atom("opcode", instr, self.variable(hole[1]) if hole else self._any())
        yield Not(self.atom("is", instr, "debug"), self.span)
        if parsed.stated:  # The pattern has `to` and a type.
            yield self.atom("is", instr, "cast")

    def _keywords(self, instr: Var, parsed: Parsed) -> Iterator[Literal]:
        yield from (self.atom("instr_flag", instr, flag) for flag in parsed.flags)
        yield from (self.atom("operand_bundle", instr, bundle.tag) for bundle in parsed.bundles)
        for name, argument in parsed.attributes.items():
            if name != "bundle":
                yield from self._text("instr_attribute", instr, name, text=argument)
        for name, (_, start, end) in parsed.annotations.items():
            yield from self._text("annotation", instr, name, text=self.quote.text[start:end])
        if parsed.stated == "void":
            yield Not(self.atom("result_type", instr, self._any()), self.span)
        elif parsed.stated:
            is_address = parsed.opcode in ("alloca", "getelementptr")
            yield from self._text("element_type" if is_address else "result_type", instr, text=parsed.stated)

    def _predicate(self, instr: Var, parsed: Parsed, is_swapped: bool) -> Iterator[Literal]:
        """The pattern's predicate is the one that holds for the operands in the pattern's order."""
        if is_swapped:
            yield self.atom("predicate", instr, written := self.hidden())
            yield from self._text("swapped_predicate", written, text=parsed.predicate)
        else:
            yield from self._text("predicate", instr, text=parsed.predicate)

    # Its operands

    def _operands(self, instr: Var, parsed: Parsed, is_swapped: bool) -> Iterator[Literal]:
        if parsed.predicate:
            yield from self._predicate(instr, parsed, is_swapped)
        if is_swapped and parsed.has_any_opcode:
            yield self.atom("is", instr, "commutable")
        first = parsed.defs
        swaps = {first: first + 1, first + 1: first} if is_swapped else {}
        for position, operand in enumerate(parsed.operands):
            variable, conditions = self._value(self.quote.text[operand.start : operand.end], operand)
            yield self._place(instr, parsed, swaps.get(position, position), variable)
            yield from conditions
            yield from self._trappings(variable, operand)

    def _place(self, instr: Var, parsed: Parsed, position: int, operand: Var) -> Literal:
        """Where the operand that has some position in the pattern stands in the instruction."""
        if parsed.defs < position < parsed.arguments_end:
            return self.atom("argument", instr, position - parsed.defs - 1, operand)
        for tag, inputs in parsed.bundles:
            if position in inputs:
                return self.atom("bundle_input", instr, tag, inputs.index(position), operand)
        if parsed.arguments_end and position >= parsed.inputs_end():
            return self.atom("call_destination", instr, position - parsed.inputs_end(), operand)
        if parsed.defs:
            return self.atom("operand", operand, instr, position)
        if parsed.has_any_opcode or "call" in PROPERTIES[parsed.opcode]:  # These may or may not have a result.
            return self.atom("source", instr, position, operand)
        return self.atom("operand", operand, instr, position + (parsed.opcode not in WITHOUT_RESULT))

    def _rest(self, instr: Var, parsed: Parsed) -> Iterator[Literal]:
        """Binds a hole such as `{Others:rest}`, unless it is in a nested pattern."""
        for hole in (hole for hole in HOLE.finditer(self.quote.text) if hole[2] == "rest"):
            if any(operand.start < hole.start() < operand.end for operand in parsed.operands):
                continue
            before = sum(operand.start < hole.start() for operand in parsed.operands)
            is_last = before == (parsed.arguments_end or len(parsed.operands)) and before > parsed.defs
            if not is_last or not (parsed.arguments_end or parsed.opcode == "getelementptr"):
                raise Malformed("this hole must end the arguments of a call, or a getelementptr", hole[0])
            yield self.atom("remaining_operands", instr, before - parsed.defs, self.variable(hole[1]))

    def _no_further_operands(self, instr: Var, parsed: Parsed) -> Iterator[Literal]:
        """A call may have bundles and labels that the pattern leaves out."""
        if parsed.has_all_arguments:
            yield self.atom("argument_count", instr, parsed.arguments_end - parsed.defs - 1)
        if parsed.is_open:
            return
        for tag, inputs in parsed.bundles:
            yield Not(self.atom("bundle_input", instr, tag, len(inputs), self._any()), self.span)
        if not parsed.arguments_end and len(SOURCES.get(parsed.opcode, ())) != 1:
            yield Not(self._place(instr, parsed, len(parsed.operands), self._any()), self.span)

    def _value(self, text: str, operand: Operand) -> tuple[Var, list[Literal]]:
        """The variable for an operand, and what its text asks of it."""
        if text.startswith("("):
            return self._nested(text[1:-1])
        hole = HOLE.fullmatch(text)
        if hole and not hole[2] and hole[1] != "_":
            if hole[1] in self._captured:
                again = self.hidden()
                return again, [self.atom("same_operand_value", self.variable(hole[1]), again)]
            self._captured.add(hole[1])
        variable, conditions = self.capture(text)
        if hole or text in ("_", ""):
            return variable, conditions
        if spelling := _spelling(text):
            return variable, [self.atom("operand_spelling", variable, spelling)]
        return variable, [self.same(variable, token_of(text, operand.role))]

    def _nested(self, text: str) -> tuple[Var, list[Literal]]:
        """The operand is the result of an instruction that matches a pattern of its own."""
        operand, value, definer, start = self.hidden(), self.hidden(), self.hidden(), self.at(text)
        inner = IRPattern(Quote(text, start._replace(column=start.column - 1)), self._captured)
        with inner.reporting():
            matches = inner.lower(definer, needs_result=True)
        links = self.atom("operand_virtual", operand, value), self.atom("def", definer, value, self._any())
        return operand, [*links, matches]

    def _trappings(self, variable: Var, operand: Operand) -> Iterator[Literal]:
        if operand.role == Role.RESULT:
            yield self.atom("operand_flag", variable, "def")
        if operand.type:
            yield from self._text("source_type", variable, text=operand.type)
        for name, argument in operand.attributes.items():
            yield from self._text("operand_attribute", variable, name, text=argument)


def _spelling(text: str) -> str | None:
    """How the relation `operand_spelling` has a constant that is matched by its value."""
    if text in ("true", "false", "zeroinitializer"):
        return text
    value = float_literal(text) if integer_literal(text) is None else integer_literal(text)
    return None if value is None else repr(value)
