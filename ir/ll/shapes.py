"""The shape of a statement of LLVM IR: its text with each local name cut down to its `%`.

`%a = add i32 %b, 1` and `%7 = add i32 %x, 1` both have the shape `% = add i32 %, 1`. A module has few distinct shapes,
so Python parses those, and the scanner fills in the names.
"""

import re
from array import array

from ..definitions import unquote
from ..errors import Malformed
from ..tokens import Cache, HeadTrait, InstructionHead, Token
from .cursor import Cursor
from .instructions import Parsed, Role, skip_statement
from .opcodes import PROPERTIES
from .scanner import UNWRITTEN, ShapeKind
from .tokens import token_of
from .types import Members, result_type

_TYPE_ATTRIBUTES = ("byval", "byref", "sret", "inalloca", "preallocated", "elementtype")
_CUT_NAME = re.compile(r'%(?![-\w$."])')


class Shape(InstructionHead):
    """A parsed shape. It has a slot for each operand: a token, a type, and where that stands in the text, in bytes.

    The result is the first operand, even where the text leaves it unnamed.
    """

    is_shape = True

    def __init__(self, text: str) -> None:
        super().__init__("", "")
        self.text = text
        self.kind = ShapeKind.DIRECTIVE
        self.problem = ""
        self.traits = self.result_count = 0
        self.result = "void"
        self.is_unnamed = False
        self.callee = ""
        """With its `@`, if the instruction is a direct call."""
        self.tokens: list[Token] = []
        self.types: list[str] = []
        self.offsets = array("i")
        self.lengths = array("i")
        self.annotations: dict[str, str] = {}
        cursor = Cursor(text)
        try:
            if cursor.word in ("", "uselistorder"):
                skip_statement(cursor)
            else:
                self._take(Parsed(cursor))
            if cursor.word:
                raise cursor.expected("the end of the instruction")
        except Malformed as error:
            self.kind = ShapeKind.BROKEN
            self.problem = error.message

    def _take(self, parsed: Parsed) -> None:
        text = self.text
        self.parsed = parsed
        self.opcode = parsed.opcode
        self.flags = " ".join(parsed.flags)
        self.traits = HeadTrait.of(PROPERTIES[parsed.opcode])
        self.result = result_type(parsed)
        self.is_unnamed = not parsed.defs and self.result != "void"
        self.result_count = parsed.defs + self.is_unnamed
        self.annotations = {name: text[start:end] for name, (_, start, end) in parsed.annotations.items()}
        if self.is_unnamed:
            self._add_slot(token_of("%", Role.RESULT), "", UNWRITTEN, 0)
        is_ascii = text.isascii()
        for start, end, role, type, _ in parsed.operands:
            if text[start] == "%" and end > start + 1:
                raise Malformed("a string that ends in '%' stands before an operand and another string")
            first, last = (start, end) if is_ascii else (_byte_count(text[:start]), _byte_count(text[:end]))
            self._add_slot(token_of(text[start:end], role, type), type, first, last - first)
        if "call" in PROPERTIES[parsed.opcode] and (callee := self.tokens[self.result_count].text)[0] == "@":
            self.callee = callee
            if callee.startswith("@llvm.dbg."):
                self.traits |= HeadTrait.DEBUG
        name_count = sum(token.is_named for token in self.tokens) - self.is_unnamed
        self.kind = ShapeKind.INSTRUCTION if text.count("%") == name_count else ShapeKind.WITH_OTHER_NAMES

    @property
    def is_whole(self) -> bool:
        """Whether this is an instruction whose result type is intact. The name of a type is cut like any other."""
        return self.kind != ShapeKind.BROKEN and bool(self.opcode) and not _CUT_NAME.search(self.result)

    def whole_types(self) -> set[str]:
        """The types that the instruction gives or spells out, except those in which a name has been cut."""
        attributes = (pair for operand in self.parsed.operands for pair in operand.attributes.items())
        pointees = (Cursor(type).type() for name, type in attributes if name in _TYPE_ATTRIBUTES and type)
        written = {self.result, self.parsed.stated, *self.types, *pointees}
        return {type for type in written if type and not _CUT_NAME.search(type)}

    @property
    def is_debug(self) -> bool:
        return bool(self.traits & HeadTrait.DEBUG)

    @property
    def callee_name(self) -> str:
        return unquote(self.callee[1:])

    def declaration(self) -> str:
        """A `declare` that fits this direct call."""
        parsed = self.parsed
        arguments = parsed.operands[parsed.defs + 1 : parsed.arguments_end]
        types = parsed.parameters or ", ".join("metadata" if each.is_debug() else each.type for each in arguments)
        return f"declare {parsed.stated} {self.callee}({types})"

    def member_type(self, members: Members) -> str:
        """The type that an `extractvalue` gives. `result` has the aggregate's, as its members depend on the module."""
        return members.at(self.result, tuple([token.value for token in self.tokens[2:]]))

    def _add_slot(self, token: Token, type: str, offset: int, length: int) -> None:
        self.tokens.append(token)
        self.types.append(type)
        self.offsets.append(offset)
        self.lengths.append(length)


def _byte_count(text: str) -> int:
    return len(text.encode(errors="surrogateescape"))


shape_of = Cache(Shape, 100_000).__getitem__
