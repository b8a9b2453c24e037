"""Fills the table of lines in ir/lines.py from the bodies of MIR functions.

The scanner is native code. It cuts each instruction into words, and numbers the distinct ones. A word is either a head,
which is an opcode with its flags, as in `nsw V_ADD_U32_e64`, or a token, which is the spelling of one operand. Python
then parses each distinct word once, however many instructions have it.
"""

from __future__ import annotations

import bisect
import functools
import re

from .. import unknown_opcodes
from ..definitions import unquote
from ..errors import Malformed
from ..hashing import Interner
from ..lines import Added, Lines, TextsToScan, Unreadable
from ..target import Opcode, Target
from ..tokens import Cache, HeadTrait, InstructionHead
from . import memory, operands
from .scanner import Fault, Scan, ScanStopped, scan_texts

_GLOBAL_NAME = re.compile(r'@("[^"\n]*"|[-\w$.]+)')
_ANNOTATION = re.compile(r'([a-z][-a-z]*)\s+((?:"[^"]*"|\([^()]*\)|[^,:"(){]|:(?!:))*)')


def _head(word: str) -> InstructionHead:
    opcode = word.split()[-1]
    return InstructionHead(opcode, word.removesuffix(opcode))


_heads = Cache(_head)


def _memory_operands(embedded: str, architecture: str, text: str) -> list[memory.MemoryOperand]:
    return memory.memory_operands(text, memory.pointer_bits(embedded, architecture))


class MachineLines(Lines):
    form = "mir"

    def __init__(self, target: Target, function_count: int, triple: str = "", embedded: str = "") -> None:
        super().__init__(target, function_count)
        self.triple = triple
        self.embedded = embedded
        """The LLVM IR at the top of the file."""
        self.memory_operands = Cache(functools.partial(_memory_operands, embedded, target.name)).__getitem__
        self.token_words = Interner()

    def add(self, texts: TextsToScan) -> Added:
        scan = Scan(self, texts)
        try:
            scan_texts(self, scan)
        except ScanStopped:
            self._parse_words(scan)  # A bad operand ahead of where the scanner stopped is reported first.
            raise self._unreadable(scan, scan.fault_position, Fault.MESSAGES[scan.fault]) from None
        self._parse_words(scan)
        return Added(scan.firsts[:-1], scan.firsts[1:])

    @functools.cached_property
    def global_names(self) -> set[str]:
        """The names of the globals in the embedded LLVM IR, without their `@`."""
        return set(map(unquote, _GLOBAL_NAME.findall(self.embedded)))

    def describe(self, opcode: str) -> Opcode | None:
        return self.target.opcode(opcode) or unknown_opcodes.of_base(opcode, self.target)

    def annotations(self, line: int) -> dict[str, str]:
        """What follows an instruction's operands, such as `debug-location !9`, by keyword."""
        text = self.part(line, self.operands_end[line], self.code_end[line])
        found = {}
        while annotation := _ANNOTATION.match(text := text.lstrip(", \t")):
            found[annotation[1]] = annotation[2].strip()
            text = text[annotation.end() :]
        return found

    def block_name(self, code: int) -> str:
        return f"%bb.{code}"

    def label(self, code: int) -> str:
        return f"bb.{code}"

    def _parse_words(self, scan: Scan) -> None:
        """Parse the heads and tokens that this scan was the first to meet."""
        for head in map(_heads.__getitem__, self.head_words.texts(len(self.heads))):
            opcode = self.describe(head.opcode)
            self.heads.append(head)
            self.head_traits.append(HeadTrait.of(opcode.properties) if opcode else HeadTrait.UNKNOWN)
        known = len(self.tokens)
        try:
            self.tokens.extend(map(operands.scanned, self.token_words.texts(known)))
        except Malformed as error:
            raise self._bad_operand(scan, self.token.index(len(self.tokens)), error) from None
        self.token_traits.extend([token.traits for token in self.tokens[known:]])

    def _bad_operand(self, scan: Scan, operand: int, error: Malformed) -> Unreadable:
        line = bisect.bisect(self.first_operand, operand) - 1
        start, end = (self.start[line] + bounds[operand] for bounds in (self.operand_start, self.operand_end))
        offset = self.text[start:end].tobytes().rfind(error.culprit.encode(errors="surrogateescape"))
        return self._unreadable(scan, start + max(0, offset), error.message)

    def _unreadable(self, scan: Scan, position: int, message: str) -> Unreadable:
        """The error for a byte offset in the table's text, with its line and column in the file."""
        number = bisect.bisect(scan.starts, position) - 1
        text = self.text[scan.starts[number] : scan.starts[number + 1]].tobytes()
        offset = position - scan.starts[number]
        before, after = text[:offset], text[offset:]
        start = before.rpartition(b"\n")[2].decode(errors="surrogateescape")
        rest = after.partition(b"\n")[0].decode(errors="surrogateescape")
        return Unreadable(message, number, scan.origins[number] + before.count(b"\n"), 1 + len(start), start + rest)
