"""What LLVM IR adds to the model that it shares with MIR."""

from __future__ import annotations

import functools
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, NamedTuple, cast

from .. import definitions
from ..model import Block, Function, Instruction, Kind, Piece, Token
from ..target import Opcode
from .opcodes import OPCODES

if TYPE_CHECKING:
    from .shapes import Shape

IMPLICIT = "\0"
"""The text of a label that is not written."""


class Statement(Instruction):
    """An instruction or a debug record. Its result is its first operand, even where the text leaves that unnamed."""

    __slots__ = ()
    shape: Shape

    def operand_texts(self) -> list[str]:
        texts = self.shape.operand_texts[:]
        for index, name in zip(self.shape.named, self.names(), strict=True):
            texts[index] = name
        return texts


class Label(Piece):
    """`token` is the block as an operand names it."""

    __slots__ = ("token",)

    def __init__(self, text: str, token: Token) -> None:
        self.text, self.kind, self.token = text, Kind.LABEL, token


class Parameter(NamedTuple):
    token: Token
    type: str
    attributes: Mapping[str, str]


class Scope:
    """What stands in a module outside its functions. Each kind of thing is looked for only when asked for.

    `addressed` has the functions of which a `blockaddress` names a block by its number.
    """

    def __init__(self, text: str, addressed: set[str]) -> None:
        self.text, self.addressed = text, addressed

    @functools.cached_property
    def has_variables(self) -> bool:
        return "!DILocalVariable" in self.text

    @functools.cached_property
    def _tuples(self) -> dict[str, str]:
        return dict(re.findall(r'\n[ \t]*(!\d+)\s*=\s*(?:distinct\s*)?(!\s*\{(?>[^"}]++|"[^"]*+")*+\})', self.text))

    def items(self, node: str) -> list[str]:
        """The operands of a metadata tuple, without their types and quotes."""
        text = node if node.startswith("!{") else self._tuples.get(node, "!{}")
        found = re.findall(r'\s*(?:!"([^"]*)"|(?:[^,"]* )?([^,"\s]+))\s*(?:,|\Z)', text[text.find("{") + 1 : -1])
        return [string or other for string, other in found]

    @functools.cached_property
    def groups(self) -> dict[str, dict[str, str]]:
        return definitions.groups(self.text)

    def expanded(self, attributes: Mapping[str, str]) -> dict[str, str]:
        """With what each `#N` stands for in its place."""
        parts = (self.groups.get(name, {}) if name[:1] == "#" else {name: value} for name, value in attributes.items())
        return {name: value for part in parts for name, value in part.items()}

    @functools.cached_property
    def callees(self) -> dict[str, Mapping[str, str]]:
        """The attributes of each function that is declared or defined."""
        return {name: each.attributes for name, each in definitions.definitions(self.text, "de(?:fine|clare)").items()}


@dataclass(slots=True, eq=False)
class Procedure(Function):
    """A function of LLVM IR. Values and blocks keep their names through edits, and are renumbered only in `text`."""

    scope: Scope = field(kw_only=True)
    parameters: list[Parameter] = field(kw_only=True)
    return_type: str = field(kw_only=True)
    annotations: Mapping[str, str] = field(kw_only=True)
    is_in_order: bool = True
    """Whether the numbers of values and blocks are sure to be valid as they are."""
    declarations: Mapping[str, str] = field(default_factory=dict)
    """One for each function that new instructions call, in case the module has none."""

    form: ClassVar[str] = "ll"

    def _body_text(self) -> str:
        from .writer import body_text

        return body_text(self)

    def ending(self) -> str:
        """What a new line has before its newline."""
        return "\r" * any(piece.text.endswith("\r") for piece in (*self.preamble[:1], self.former[-1].pieces[-1]))

    def describe(self, opcode: str, needed: Collection[str] | None = None) -> Opcode:
        return OPCODES.get(opcode) or Function.describe(self, opcode)

    def label(self, block: Block) -> str:
        return label_of(block).name

    def named_in_header(self) -> list[Token]:
        return [parameter.token for parameter in self.parameters]


def label_of(block: Block) -> Token:
    return cast(Label, block.pieces[0]).token


def statements(block: Block) -> list[Statement]:
    return cast(list[Statement], block.instructions)
