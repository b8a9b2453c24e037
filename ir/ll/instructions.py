"""Parses one instruction of LLVM IR, to find its opcode, flags and types, and where in the text each operand stands.

The same grammar serves the instructions of a file, those that the editor changes, and the patterns that rules match
them with. A pattern is an instruction in backquotes that may have holes such as `{X}`, and may leave parts out. No tree
is built: `Parsed` records positions, so that an edit can replace one operand and keep the rest of the text.
"""

import re
from typing import NamedTuple

from ...engine import suggestion
from ..definitions import unquote
from ..errors import Malformed
from .cursor import LITERALS, Cursor
from .opcodes import FLAGS, PREDICATES, PROPERTIES, TAIL_MARKERS

_TYPE_FIRST = ("load", "alloca", "getelementptr", "landingpad", "bitextract")
_AFTER_OPERAND = ("", ",", ")", "]", "to")
_STARTS_CONSTANT = re.compile(r"@|[-+]?\d")


class Role:
    RESULT, VALUE, BLOCK, DEBUG = range(4)


class Operand(NamedTuple):
    start: int
    end: int
    role: int
    type: str
    attributes: dict[str, str]

    def is_debug(self) -> bool:
        return self.role == Role.DEBUG


class Bundle(NamedTuple):
    """An operand bundle of a call. `inputs` has their positions among the instruction's operands."""

    tag: str
    inputs: range


class Parsed:
    """An instruction, from where a cursor stands to the next statement.

    `stated` is the type that stands without a value: what a cast, a load or a call gives, or what an address is of.

    A pattern is `is_open` if it stops early or ends in `...`. It may have several `opcodes` or a hole for one, leave
    out the types of operands, and have another pattern in parentheses for a value.
    """

    def __init__(self, cursor: Cursor, is_pattern: bool = False) -> None:
        self._cursor = cursor
        self._is_pattern = is_pattern
        self.operands: list[Operand] = []
        self.attributes: dict[str, str] = {}
        self.annotations: dict[str, tuple[int, int, int]] = {}
        """For each `, !name value`: where its comma stands, where its value starts, and where it ends."""
        self.flags: list[str] = []
        self.bundles: list[Bundle] = []
        self.lead_starts: dict[int, int] = {}
        """Where the type and the attributes of an operand start, by its position."""
        self.arguments_end = 0
        """For a call, the position of the first operand after its arguments."""
        self.stated = self.predicate = self.parameters = ""
        self.is_open = self.is_commutative = self.has_all_arguments = False
        try:
            self._head()
            self._body()
        except _PatternEnds:
            self.is_open = True
        self.end = cursor.end

    def _head(self) -> None:
        cursor = self._cursor
        if cursor.peek() == "=":
            self._value(Role.RESULT)
            cursor.take()
        self.defs = len(self.operands)
        self.is_commutative = self._is_pattern and cursor.accept("commutative")
        self.flags_start = cursor.start
        if cursor.word in TAIL_MARKERS:
            self.flags.append(cursor.take())
        self.opcode_start = cursor.start
        self.opcodes = [cursor.take()]
        while self._is_pattern and cursor.accept("|"):
            self.opcodes.append(cursor.take())
        self.opcode = self.opcodes[0]
        self.flags_end = cursor.end
        self.has_any_opcode = self._is_pattern and len(self.opcodes) == 1 and self.opcode[:1] in ("{", "_")
        unknown = [opcode for opcode in self.opcodes if opcode not in PROPERTIES]
        if unknown and not self.has_any_opcode:
            raise Malformed(f"unknown opcode '{unknown[0]}'{suggestion(unknown[0], PROPERTIES)}", unknown[0])

    def inputs_end(self) -> int:
        """For a call, the position of the first operand after its arguments and bundles."""
        return self.bundles[-1].inputs.stop if self.bundles else self.arguments_end

    def _body(self) -> None:
        cursor, opcode = self._cursor, self.opcode
        properties = PROPERTIES.get(opcode, frozenset())
        if "debug" in properties:
            self._stop_if_pattern_ends()
            self._arguments(Role.DEBUG)
            return
        if opcode in ("catchswitch", "catchpad", "cleanuppad", "catchret", "cleanupret"):
            self._stop_if_pattern_ends()
            cursor.take()
            self._value(Role.VALUE, "token")
        elif opcode not in ("fence", "unreachable"):
            self._keywords()
            self._leading(properties)
        self._rest()

    def _stop_if_pattern_ends(self) -> None:
        if self._is_pattern and (not self._cursor.word or self._cursor.accept("...")):
            raise _PatternEnds

    def _keywords(self) -> None:
        cursor = self._cursor
        words = cursor.attributes(unless=LITERALS if self._is_pattern and self.opcode != "fcmp" else ())
        self.flags += [word for word, argument in words.items() if not argument]
        self.attributes = {word: argument for word, argument in words.items() if argument}
        self.flags_end = cursor.end
        if self.opcode in PREDICATES:
            if self.flags and self.flags[-1] not in FLAGS:
                self.predicate = self.flags.pop()
            elif cursor.at_type():  # A pattern's hole looks like a type.
                self.predicate = cursor.take()
        self._stop_if_pattern_ends()

    def _leading(self, properties: frozenset[str]) -> None:
        """The operands that have no type of their own."""
        cursor = self._cursor
        if self.opcode in _TYPE_FIRST or (self.opcode == "ret" and cursor.word == "void" and cursor.peek() != "("):
            self.stated = cursor.type()
        elif "binary" in properties or "compare" in properties:
            shared = "" if self._at_untyped() else cursor.type()
            self._value(Role.VALUE, shared)
            cursor.expect(",")
            self._value(Role.VALUE, shared)
        elif "call" in properties:
            cursor.parameters = ""
            self.stated = cursor.type(may_be_function=True)
            self.parameters = cursor.parameters
            self._value(Role.VALUE, "ptr")
            self._stop_if_pattern_ends()
            try:
                self._arguments(Role.VALUE)
                self.has_all_arguments = not self.is_open
            finally:
                self.arguments_end = len(self.operands)
        elif "phi" in properties:
            self.stated = "" if self._is_pattern and cursor.word == "[" and not cursor.at_type() else cursor.type()
            self._incoming()
        else:
            self._typed(Role.VALUE)

    def _incoming(self) -> None:
        cursor = self._cursor
        while cursor.accept("["):
            self._value(Role.VALUE, self.stated)
            cursor.expect(",")
            self._value(Role.BLOCK, "label")
            cursor.expect("]")
            if cursor.word == "," and cursor.peek() == "[":
                cursor.take()
        if len(self.operands) == self.defs:
            self._stop_if_pattern_ends()

    def _arguments(self, role: int) -> None:
        cursor = self._cursor
        cursor.expect("(")
        while not cursor.accept(")"):
            if cursor.accept("..."):  # Ends a pattern's list, or passes on the caller's.
                self.is_open = True
            else:
                self._typed(role)
            if cursor.word != ")":
                cursor.expect(",")

    def _typed(self, role: int) -> None:
        cursor = self._cursor
        self.lead_starts[len(self.operands)] = cursor.start
        if cursor.accept("metadata") or role == Role.DEBUG:
            role = Role.DEBUG
            if cursor.accept("!DIArgList"):
                self._arguments(role)
                return
            if cursor.word.startswith("!"):
                self._value(role, "metadata")
                return
        if self._at_untyped():
            self._value(role)
            return
        spelt = cursor.type()
        self._value(Role.BLOCK if spelt == "label" else role, spelt, cursor.attributes(before_value=True))

    def _value(self, role: int, type: str = "", attributes: dict[str, str] | None = None) -> None:
        start = self._cursor.start
        if self._is_pattern and self._cursor.word == "...":
            self.operands.append(Operand(start, start, role, type, attributes or {}))
            self._stop_if_pattern_ends()
        self._cursor.value()
        self.operands.append(Operand(start, self._cursor.end, role, type, attributes or {}))

    def _rest(self) -> None:
        """Typed values, indices, keywords and metadata, in whatever brackets and order the opcode has them."""
        cursor = self._cursor
        depth = 0
        is_pending = False
        while depth or is_pending or not cursor.at_statement():
            word = cursor.word
            comma = cursor.end
            is_pending = False
            if word == "," and cursor.peek().startswith("!"):
                cursor.take()
                name = cursor.take()[1:]
                start = cursor.start
                cursor.value()
                self.annotations[name] = comma, start, cursor.end
            elif word == "..." and self._is_pattern:
                self._stop_if_pattern_ends()
            elif (word == "to" and cursor.peek() not in ("label", "caller")) or (word, self.opcode) == (",", "va_arg"):
                cursor.take()
                self.stated = cursor.type()
            elif cursor.at_type() or self._at_untyped():
                self._typed(Role.VALUE)
            elif word in (",", "[", "]", "(", ")"):
                if word in ("[", "("):
                    depth += 1
                elif word in ("]", ")"):
                    depth -= 1
                is_pending = cursor.take() == ","
            elif word[:1] == '"' and cursor.peek() == "(":
                self._bundle()
            elif cursor.at_keyword():
                self.attributes.update([cursor.attribute()])
            elif word.isdecimal():
                self._value(Role.VALUE)
            else:
                raise cursor.expected("an operand")

    def _bundle(self) -> None:
        tag = unquote(self._cursor.take())
        first = len(self.operands)
        self._arguments(Role.VALUE)
        self.attributes.setdefault("bundle", tag)
        self.bundles.append(Bundle(tag, range(first, len(self.operands))))

    def _at_untyped(self) -> bool:
        """Whether a pattern has an operand here that stands without its type."""
        if not self._is_pattern:
            return False
        word = self._cursor.word
        if word[:1] in ("{", "_", "%") and word != "{":
            return self._cursor.peek() in _AFTER_OPERAND
        return word in ("(", *LITERALS) or bool(_STARTS_CONSTANT.match(word))


class _PatternEnds(Exception):
    """A pattern ends here, before its instruction does."""


def skip_statement(cursor: Cursor) -> None:
    if cursor.word.endswith(":"):
        cursor.take()
    elif cursor.accept("uselistorder"):
        cursor.type()
        cursor.value()
        cursor.expect(",")
        cursor.value()
    elif cursor.word:
        Parsed(cursor)
