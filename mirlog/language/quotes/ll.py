"""Patterns and templates of LLVM IR."""

import re
from collections.abc import Collection, Iterator

from ...engine import And, Expr, Literal, Not, Var, suggestion
from ...ir import HOLE, Malformed
from ...ir.ll import (
    BY_ROLE,
    FLAGS,
    PREDICATES,
    PROPERTIES,
    SOURCES,
    TAIL_MARKERS,
    WITHOUT_RESULT,
    Cursor,
    Operand,
    Parsed,
    Role,
)
from .lowering import EXACT, Lowering

_OPCODE = re.compile(rf"^[ \t]*(?:\S+\s*=\s*)?(?:(?:{'|'.join(TAIL_MARKERS)})\s+)?(#?[a-z]\w*)", re.MULTILINE)


def _require(word: str, known: Collection[str], what: str) -> None:
    if word not in known and word != "_" and not HOLE.fullmatch(word):
        raise Malformed(f"unknown {what} '{word}'{suggestion(word, known)}", word)


def check_template(text: str) -> None:
    """What a hole stands for is not known yet, so the rest is checked when it is filled in."""
    if re.search(r"(?<!\S)(?:_|\|)(?![^\s,)])", text):
        raise Malformed(EXACT)
    first = _OPCODE.match(text.strip())
    if first and (first[0] != first[1] or " " in text.strip()) and not text.strip().endswith(")"):
        _require(first[1], PROPERTIES, "opcode")


class Pattern(Lowering):
    def lower(self, subject: Expr) -> Literal:
        for opcode in _OPCODE.findall(self.quote.text)[:1]:
            _require(opcode, PROPERTIES, "opcode")
        parsed, instr = Parsed(cursor := Cursor(self.quote.text, holes=True), is_pattern=True), self.hidden()
        if cursor.word:
            raise Malformed("a pattern is one instruction", cursor.word)
        count, expected = len(parsed.operands) - parsed.defs, SOURCES.get(parsed.opcode)
        if expected and count not in expected and not (parsed.is_open and count <= max(expected)):
            raise Malformed(f"the operands do not fit this opcode, which has {' or '.join(map(str, expected))}")
        parts = [self.equal(subject, instr), *self.one_of(instr, parsed.opcodes), *self._keywords(instr, parsed)]
        for index, operand in enumerate(parsed.operands, -parsed.defs):
            variable, captures = self.capture(self.quote.text[operand.start : operand.end])
            parts += [self._place(instr, parsed, index, variable), *captures, *self._operand(variable, operand)]
        if not parsed.is_open and len(expected or ()) != 1:
            parts.append(Not(self._place(instr, parsed, count, Var("_", self.span)), self.span))
        return And(tuple(parts))

    def _place(self, instr: Var, parsed: Parsed, index: int, operand: Var) -> Literal:
        """A result has the index -1. Whether a call has one depends on its type."""
        if "call" in PROPERTIES[parsed.opcode] and not parsed.defs:
            return self.atom("source", instr, index, operand)
        return self.atom("operand", operand, instr, index + (parsed.defs or parsed.opcode not in WITHOUT_RESULT))

    def _text(self, relation: str, *arguments: Var | str, text: str) -> Iterator[Literal]:
        """The relation's last column is some text, or binds a hole."""
        if hole := HOLE.fullmatch(text):
            yield self.atom(relation, *arguments, self.variable(hole[1]))
        elif HOLE.search(text):
            raise Malformed("in a pattern, a hole is a whole type", text)
        elif text != "_":
            yield self.atom(relation, *arguments, text)

    def _keywords(self, instr: Var, parsed: Parsed) -> Iterator[Literal]:
        for flag in parsed.flags:
            if "call" not in PROPERTIES[parsed.opcode]:
                _require(flag, FLAGS, "flag")
            yield self.atom("instr_flag", instr, flag)
        if parsed.predicate:
            _require(parsed.predicate, PREDICATES[parsed.opcode], "predicate")
            yield from self._text("predicate", instr, text=parsed.predicate)
        for name, argument in parsed.attributes.items():
            yield from self._text("instr_attribute", instr, name, text=argument)
        for name, (_, start, end) in parsed.annotations.items():
            yield from self._text("annotation", instr, name, text=self.quote.text[start:end])
        if parsed.stated == "void":
            yield Not(self.atom("result_type", instr, Var("_", self.span)), self.span)
        elif parsed.stated:
            is_address = parsed.opcode in ("alloca", "getelementptr")
            yield from self._text("element_type" if is_address else "result_type", instr, text=parsed.stated)

    def _operand(self, variable: Var, operand: Operand) -> Iterator[Literal]:
        text = self.quote.text[operand.start : operand.end]
        if operand.role == Role.RESULT:
            yield self.atom("operand_flag", variable, "def")
        if text not in ("_", "") and not HOLE.fullmatch(text):
            yield self.same(variable, BY_ROLE[operand.role][text])
        if operand.type:
            yield from self._text("source_type", variable, text=operand.type)
        for name, argument in operand.attributes.items():
            yield from self._text("operand_attribute", variable, name, text=argument)
