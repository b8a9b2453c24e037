"""Patterns and templates of MIR, which are checked against the targets' tables."""

import functools
import re
from collections.abc import Iterator

from ...engine import And, Expr, Literal, Not, Or, Var, suggestion
from ...ir import HOLE, Malformed, Opcode, count_problem, known_targets, name_code
from ...ir.mir import QuotedInstruction, QuotedOperand, parse_quoted, parse_quoted_operand, read_operand
from .lowering import EXACT, Lowering

INSTRUCTION_FLAGS = """frame-setup frame-destroy nnan ninf nsz arcp contract afn reassoc nuw nsw exact nofpexcept
    nomerge unpredictable noconvergent nneg disjoint nusw samesign inbounds""".split()  # noqa: SIM905
_MAX_ALTERNATIVES = 32


@functools.cache
def _names(kind: str) -> list[str]:
    return [name for target in known_targets() for name in target.names(kind)]


def _descriptions(opcode: str) -> list[Opcode]:
    """Several targets may have an opcode of one name."""
    if found := list(filter(None, (target.opcode(opcode) for target in known_targets()))):
        return found
    similar = (name for name in _names("opcode") if abs(len(name) - len(opcode)) < 5)
    raise Malformed(f"unknown opcode '{opcode}'{suggestion(opcode.upper(), similar)}", opcode)


def _variants(spelling: str) -> dict[str, dict[str, int]]:
    """The opcodes that a spelling such as `S_AND_B{W}` stands for, each with the numbers in its holes."""
    if not (holes := [name for name, _ in HOLE.findall(spelling)]):
        return {spelling: {}}
    pattern = re.compile(HOLE.sub(r"([1-9][0-9]*)", spelling))
    found = filter(None, map(pattern.fullmatch, _names("opcode")))
    if variants := {match[0]: dict(zip(holes, map(int, match.groups()), strict=True)) for match in found}:
        return dict(sorted(variants.items()))
    raise Malformed(f"no opcode has this form{suggestion(HOLE.sub('32', spelling), _names('opcode'))}", spelling)


def _check_register(text: str) -> None:
    if re.fullmatch(r"\$\w+", text) and text != "$noreg" and not any(t.register(text) for t in known_targets()):
        short = (name for name in _names("register") if len(name) < len(text) + 5)
        raise Malformed(f"unknown register '{text}'{suggestion(text.lower(), short)}", text)


def _check(quoted: QuotedInstruction, is_pattern: bool) -> dict[str, dict[str, int]]:
    """The opcodes of an instruction, which are none if a variable or `_` stands for any."""
    for flag in quoted.flags:
        if flag not in INSTRUCTION_FLAGS and (is_pattern or not HOLE.fullmatch(flag)):
            raise Malformed(f"unknown instruction flag '{flag}'{suggestion(flag, INSTRUCTION_FLAGS)}", flag)
    for operand in quoted.results + quoted.arguments + quoted.implicit:
        _check_register(operand.text)
    if len(quoted.opcodes) == 1 and (quoted.opcodes == ["_"] or HOLE.fullmatch(quoted.opcodes[0])):
        return {}
    opcodes = {name: values for spelling in quoted.opcodes for name, values in _variants(spelling).items()}
    for name in opcodes:
        _fitting(name, quoted, is_pattern)
    return opcodes


def _fitting(opcode: str, quoted: QuotedInstruction, is_pattern: bool) -> Opcode:
    """The description of an opcode on the first target where the operands fit it."""
    is_open, problems = quoted.is_open or (is_pattern and not quoted.arguments), []
    for description in _descriptions(opcode):
        results = len(quoted.results) or is_pattern * description.defs
        problems.append(count_problem(opcode, description, results, len(quoted.arguments), is_open))
        if not problems[-1]:
            return description
    raise Malformed(problems[0], quoted.opcodes[0])


class Pattern(Lowering):
    def lower(self, subject: Expr) -> Literal:
        instructions = parse_quoted(self.quote.text)
        if len(instructions) != 1 or instructions[0].memory:
            raise Malformed("a pattern is one instruction, without memory operands")
        quoted, instr = instructions[0], self.hidden()
        opcodes = _check(quoted, is_pattern=True)
        described = [_fitting(name, quoted, is_pattern=True) for name in opcodes]
        parts = [self.equal(subject, instr), *self._opcode(instr, quoted, opcodes)]
        parts += [self.atom("instr_flag", instr, flag) for flag in quoted.flags]
        skipped = {0} if quoted.results or not opcodes else {each.defs for each in described}
        if len(skipped) > 1 and quoted.arguments:
            raise Malformed("these opcodes differ in their number of results, so their operands do not line up")
        explicit = list(enumerate(quoted.results + quoted.arguments, min(skipped)))
        for index, operand in explicit:
            parts += self._operand(instr, self.constant(index), operand)
        for operand in quoted.implicit:
            parts += self._operand(instr, Var("_", self.span), operand)
        fixed = opcodes and not any("variadic" in each.properties for each in described)
        if quoted.arguments and not quoted.is_open and not fixed:
            further = self.hidden()
            extra = self.atom("operand", further, instr, explicit[-1][0] + 1)
            parts.append(Not(And((extra, Not(self.atom("operand_flag", further, "implicit"), self.span))), self.span))
        return And(tuple(parts))

    def _opcode(self, instr: Var, quoted: QuotedInstruction, opcodes: dict[str, dict[str, int]]) -> Iterator[Literal]:
        if not opcodes:
            hole = HOLE.fullmatch(quoted.opcodes[0])
            yield self.atom("opcode", instr, self.variable(hole[1]) if hole else Var("_", self.span))
        elif any(opcodes.values()):
            if len(opcodes) > _MAX_ALTERNATIVES:
                raise Malformed(f"this stands for more than {_MAX_ALTERNATIVES} opcodes", quoted.opcodes[0])
            yield Or(tuple(self._variant(instr, name, values) for name, values in opcodes.items()))
        else:
            yield from self.one_of(instr, list(opcodes))

    def _variant(self, instr: Var, opcode: str, values: dict[str, int]) -> Literal:
        numbers = (self.equal(self.variable(name), self.constant(value)) for name, value in values.items())
        return And((self.atom("opcode", instr, opcode), *numbers))

    def _operand(self, instr: Var, index: Expr, quoted: QuotedOperand) -> Iterator[Literal]:
        operand, captures = self.capture(quoted.text)
        yield from (self.atom("operand", operand, instr, index), *captures)
        if not quoted.hole and quoted.text != "_":
            token = read_operand(quoted.text)
            is_physical = token.kind == "physical"
            yield (
                self.atom("operand_reg", operand, _register(self, token.name))
                if is_physical
                else self.same(operand, token)
            )
        yield from (self.atom("operand_flag", operand, flag) for flag in quoted.flags)
        if "implicit" in quoted.flags and "def" not in quoted.flags:
            yield Not(self.atom("operand_flag", operand, "def"), self.span)


def _register(lowering: Lowering, name: str) -> Expr:
    _check_register(name)
    return lowering.typed("as", "Reg", lowering.constant(name_code(name)))


def constant(lowering: Lowering) -> Expr | None:
    """A lone physical register is a `Reg`, and an opcode without its operands a symbol."""
    text = lowering.quote.text
    if re.fullmatch(r"\$\w+", text) and text != "$noreg":
        return _register(lowering, text)
    return lowering.constant(text) if re.fullmatch(r"[A-Z]\w*", text) and _descriptions(text)[0].operands else None


def check_template(text: str) -> None:
    if "=" not in text and not re.search(r"(?<![\w{%$.@&])[A-Z]|\}\s", text):
        _check_register(parse_quoted_operand(text).text)
        return
    for quoted in parse_quoted(text):
        given = quoted.results + quoted.arguments + quoted.implicit
        if len(quoted.opcodes) > 1 or quoted.is_open or "_" in [*quoted.opcodes, *(o.text for o in given)]:
            raise Malformed(EXACT)
        _check(quoted, is_pattern=False)
