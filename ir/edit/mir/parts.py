"""Takes a line of MIR apart into its results, flags, opcode and operands, so that some of them can be changed.

The editor holds an instruction as a line of text. To set an operand, a flag or the opcode, writer.py and mending.py
make `Parts` of that line, call its methods, and write back its `text()`. The line keeps its indentation and its
comment.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from ...errors import Malformed
from ...lines import Kind, Lines
from ...mir import operands
from ...target import Target
from ...tokens import Token
from .operands import defaults, describe, implicit_operands, role
from .values import physical_part

_MEMORY = re.compile(r'(?>"[^"]*"|[^:"]|:(?!:))*+::(.*)', re.DOTALL)


@dataclass
class Parts:
    """`rest` is what follows the code: a comment, and the newline."""

    indentation: str
    results: list[str]
    flags: list[str]
    opcode: str
    arguments: list[str]
    annotations: dict[str, str]
    memory: str
    opens_bundle: bool
    rest: str

    @classmethod
    def of(cls, lines: Lines, line: int) -> Parts:
        head, result_count = lines.heads[lines.head[line]], lines.result_count[line]
        texts = [lines.operand_text(line, row) for row in lines.operands(line)]
        opens_bundle = lines.kind[line] == Kind.BUNDLE_START
        tail = lines.part(line, lines.operands_end[line], lines.code_end[line] - opens_bundle)
        memory = _MEMORY.match(tail)
        return cls(
            lines.indentation(line),
            texts[:result_count],
            head.flags.split(),
            head.opcode,
            texts[result_count:],
            lines.annotations(line),
            memory[1].strip() if memory else "",
            opens_bundle,
            lines.part(line, lines.code_end[line]),
        )

    def text(self) -> str:
        words = [f"{', '.join(self.results)} ="] if self.results else []
        words += *self.flags, self.opcode
        if listed := [*self.arguments, *(f"{name} {value}" for name, value in self.annotations.items())]:
            words.append(", ".join(listed))
        if self.memory:
            words += "::", self.memory
        if self.opens_bundle:
            words.append("{")
        is_cut_short = not self.opens_bundle and not self.rest.endswith("\n")  # A member had shared the head's line.
        return self.indentation + " ".join(words) + ("\n" if is_cut_short else self.rest)

    def token(self, index: int) -> Token:
        if index < len(self.results):
            return operands.result(self.results[index])
        return operands.read_operand(self.arguments[index - len(self.results)])

    def set_operand(self, index: int, text: str) -> None:
        if index < len(self.results):
            self.results[index] = text
        else:
            self.arguments[index - len(self.results)] = text

    def set_value(self, index: int, text: str) -> None:
        """A register takes over what the place demands: that it is implicit, a definition, early or tied."""
        old = self.token(index)
        self.set_operand(index, text)
        new = self.token(index)
        if new.kind not in ("physical", "virtual"):
            if "tied-def" in old.suffix:
                raise Malformed(f"'{old.text}' is tied to a result, so it must stay a register")
            return
        demanded = {"implicit", "def", "early-clobber"}.intersection(old.flags)
        if "implicit" in new.flags or (demanded <= set(new.flags) and "tied-def" not in old.suffix):
            return
        suffix = old.suffix if "tied-def" in old.suffix else new.suffix
        register = operands.register(new.name, new.sub_register, new.register_class, suffix)
        self.set_operand(index, operands.flagged(register, demanded.union(new.flags), index < len(self.results)))

    def erase_operands(self, indices: set[int]) -> None:
        self.arguments = [text for index, text in enumerate(self.arguments, len(self.results)) if index not in indices]
        self.results = [text for index, text in enumerate(self.results) if index not in indices]

    def set_flags(self, index: int, flags: set[str]) -> None:
        token = self.token(index)
        if token.kind not in ("physical", "virtual"):
            raise Malformed(f"'{token.text}' is not a register, so it has no flags")
        if unknown := flags.difference(operands.FLAGS):
            raise Malformed(f"'{min(unknown)}' is not an operand flag; those are {', '.join(operands.FLAGS)}")
        register = operands.register(token.name, token.sub_register, token.register_class, token.suffix)
        self.set_operand(index, operands.flagged(register, flags, index < len(self.results)))

    def set_register(self, index: int, register: str, target: Target) -> None:
        """The operand keeps its flags, its sub-register, and its tie. A definition comes with its class and type."""
        token = self.token(index)
        name, _, register_class = register.partition(":")
        register_class, bracket, type = register_class.partition("(")
        is_virtual, part = name.startswith("%"), token.sub_register
        if token.kind not in ("physical", "virtual") and token.name not in ("$noreg", "_"):
            token = operands.read_operand(name)
        if part and not is_virtual:
            name, part = physical_part(target, name, part), ""
        suffix = token.suffix if (is_virtual and "def" in token.flags) or "tied-def" in token.suffix else ""
        text = operands.register(name, part, register_class, bracket + type or suffix)
        self.set_operand(index, operands.flagged(text, token.flags, index < len(self.results)))

    def set_opcode(self, opcode: str, target: Target) -> None:
        """The implicit operands of the old opcode give way to those of the new one."""
        tokens = list(map(operands.read_operand, self.arguments))
        explicit = [token for token in tokens if "implicit" not in token.flags]
        stale = defaults(describe(target, self.opcode)).keys() - defaults(describe(target, opcode)).keys()
        stale |= {(part, is_def) for name, is_def in stale for part in parts_of(target, name)}
        kept = tuple(token.text for token in tokens if "implicit" in token.flags and role(token) not in stale)
        argument_count = sum(token.kind != "mask" for token in explicit)
        implicit = implicit_operands(target, opcode, len(self.results), argument_count, kept)
        self.opcode, self.arguments = opcode, [token.text for token in explicit] + implicit


def parts_of(target: Target, name: str) -> list[str]:
    """llc prints some implicit operands narrowed to a part of their register."""
    register = target.register(name)
    return list(register.parts.values()) if register else []
