"""The last step of a round of edits: replaces the uses of a register with another value, like `replaceAllUsesWith`.

A rule asks for that with `replace_uses`, or implies it by erasing a definition and setting its uses (see
rules/edit/forwarding.dl). Chains are followed, so if %b becomes %a and %a becomes %x, the uses of %b get %x.
"""

from __future__ import annotations

from array import array
from collections import defaultdict
from typing import NamedTuple

from ..errors import Malformed
from ..facts import CODE_MASK, Facts
from ..index import virtual
from ..lines import Unreadable
from ..module import Function
from ..tokens import TokenTrait
from .deciding import Decision
from .line_edits import LineEdits
from .rewriting import Rewriting
from .templates import Templates
from .writer import Writer


class _Value(NamedTuple):
    text: str
    request: int
    is_implied: bool


class Substituting:
    """A register is known by its function's number among those that the pass saw, and its name."""

    def __init__(self, decision: Decision, templates: Templates, writer: Writer, first_line: int) -> None:
        self._requests, self._writer, self._first_line = decision.requests, writer, first_line
        self._values: dict[tuple[int, str], _Value] = {}
        self._codes: set[tuple[int, int]] = set()
        self._resolved: dict[tuple[int, str], str] = {}
        if "erase" in self._requests.of_action:
            self._note_implied(decision, templates)
        if columns := self._requests.columns("replace_uses"):
            requests, registers, codes = columns
            functions = [self._requests.functions[request] for request in requests]
            texts = self._requests.blaming(requests, templates.operands, codes, functions)
            for request, register, text in zip(requests, registers, texts, strict=True):
                self._note(register, _Value(text, request, False))

    def _note(self, register: int, value: _Value) -> None:
        function, code = self._requests.functions[value.request], register & CODE_MASK
        name = self._writer.lines.name(code)
        if self._writer.register_in(value.text) != name:
            self._values[function, name] = value
            self._codes.add((function, code))

    def _note_implied(self, decision: Decision, templates: Templates) -> None:
        """That takes uses which all get one value."""
        values: dict[int, dict[str, int]] = defaultdict(dict)
        for request, register, operand in decision.rows("forwards"):
            batch = self._requests.batch(request)
            spell = templates.operands if batch.name == "set_operand" else templates.registers
            if batch.name == "set_register" or not decision.inputs.token(operand).sub_register:
                (text,) = spell([batch.columns[1][request - batch.requests.start]], [self._requests.functions[request]])
                values[register][text] = request
        for register, given in values.items():
            if len(given) == 1:
                self._note(register, _Value(*given.popitem(), True))

    def functions(self, numbers: list[int], functions: list[Function]) -> list[Function]:
        if not self._values:
            return functions
        facts, lines = Facts(functions), self._writer.lines
        positions = {number: position for position, number in enumerate(numbers)}
        wanted = array("q", [virtual(positions[function], code) for function, code in self._codes])
        found = facts.select(TokenTrait.VIRTUAL, among=wanted)
        is_definition = [lines.token_traits[lines.token[row]] & TokenTrait.DEFINES for row in found.row]
        defined = {key for key, defines in zip(found.key, is_definition, strict=True) if defines}

        changes: dict[int, dict[int, str]] = defaultdict(dict)
        blamed = {}
        owners = facts.functions_of("Instr", found.instruction)
        rows = zip(found.instruction, found.index, found.row, found.key, owners, is_definition, strict=True)
        for instruction, index, row, key, owner, defines in rows:
            line, register = facts.index.line(instruction), (numbers[owner], lines.name(key & CODE_MASK))
            value = self._values[register]
            if defines or (key in defined and (value.is_implied or self._is_own_code(line, value.request))):
                continue
            try:
                changes[instruction][index] = self._writer.with_value(
                    lines.operand_text(line, row), self._end(register)
                )
            except Malformed as error:
                self._requests.refuse(value.request, error.message)
            blamed[instruction] = value.request

        rewriting = Rewriting(facts, self._writer, LineEdits(facts, lines))
        for instruction, texts in changes.items():
            line = facts.index.line(instruction)
            self._writer.history.note_cause(blamed[instruction], line)
            rewriting.replace(facts.index.position[instruction], lines.spliced(line, texts), blamed[instruction])
        try:
            rewriting.flush()
        except Unreadable as error:
            self._requests.refuse(rewriting.blamed(error), error.message)
        return rewriting.edits.functions(range(len(functions)))

    def _is_own_code(self, line: int, request: int) -> bool:
        """Whether the firing that replaces a register has written the line, which may compute the new value from it."""
        writer = self._writer.history.request_of(line)
        return (
            line >= self._first_line and writer >= 0 and self._requests.firing(writer) == self._requests.firing(request)
        )

    def _end(self, register: tuple[int, str]) -> str:
        """The value at the end of the chain that starts at a register."""
        chain: dict[tuple[int, str], str] = {}
        link = register
        while link in self._values and link not in self._resolved:
            if link in chain:
                raise Malformed(f"the values that replace {link[1]} lead back to it")
            chain[link] = self._values[link].text
            link = link[0], self._writer.register_in(chain[link])
        for earlier, text in reversed(chain.items()):
            is_forwarded = link in self._resolved
            self._resolved[earlier] = self._writer.with_value(text, self._resolved[link]) if is_forwarded else text
            link = earlier
        return self._resolved[register]
