"""A lexer for LLVM IR that can also parse types, values and attributes. The other parsers here are built on it."""

import re
from collections.abc import Container

from ..definitions import unquote
from ..errors import Malformed
from ..holes import HOLE
from .newer import NEWER_FLOAT
from .opcodes import PROPERTIES, TAIL_MARKERS

SPACE = r"(?>[\s\0]++|;[^\n]*+|/\*.*?\*/)*+"

_WORDS = rf"""(?:[-\w$.]++|"[^"]*+"): | [%@$!c]?"[^"]*+" | \d++(?=x\s) | {NEWER_FLOAT}
    | [-+]?\d++\.\d*+(?:[eE][-+]?\d+)? | [%@$!\#]?[-\w$.\\]++ | .?"""
_TOKEN, _TOKEN_OR_HOLE = (
    re.compile(f"{SPACE}({words})", re.ASCII | re.DOTALL | re.VERBOSE) for words in (_WORDS, f"{HOLE.pattern}|{_WORDS}")
)
_TYPE = re.compile(
    r"(?:[ib]\d+|ptr|void|half|bfloat|float|double|fp128|x86_fp80|ppc_fp128|x86_amx|x86_mmx|label|metadata|token|target"
    r"|[<\[{]|%.*|\{.+\}|_)\Z",
    re.DOTALL,
)
_NUMBER = re.compile(rf"[-+]?\d|[us]0x|{NEWER_FLOAT}")
_KEYWORD = re.compile(r'(?:[a-z][\w.]*|#\d+|".*")\Z', re.DOTALL)
_NO_FUNCTION = ")"
"""A value that `Cursor.parameters` never takes from a type, so it shows whether a function type has been read."""
_CLOSING = {"(": ")", "[": "]", "{": "}", "<": ">"}

LITERALS = ("true", "false", "null", "undef", "poison", "zeroinitializer", "none")
_CONSTANTS = {*LITERALS, "splat", "blockaddress", "ptrauth", "dso_local_equivalent", "no_cfi", "asm", *PROPERTIES}
_STATEMENTS = {*PROPERTIES, *TAIL_MARKERS, "uselistorder"}


class Cursor:
    """`word` is the next token, which is "" at the end. It stands at `start`, and the one before ends at `end`."""

    def __init__(self, text: str, position: int = 0, holes: bool = False) -> None:
        self.text = text
        self._match = (_TOKEN_OR_HOLE if holes else _TOKEN).match
        self._is_pattern = holes
        self.word = ""
        self.start = position
        self._stop = position
        self.parameters = ""
        """The text of the parameters of the last function type that was read."""
        self.take()

    def take(self) -> str:
        """Return the next token, and move past it."""
        word = self.word
        self.end = self._stop
        found = self._match(self.text, self._stop)
        assert found
        self.word = found[1]
        self.start, self._stop = found.span(1)
        return word

    def peek(self, further: int = 1) -> str:
        stop, word = self._stop, self.word
        for _ in range(further):
            found = self._match(self.text, stop)
            assert found
            stop = found.end()
            word = found[1]
        return word

    def accept(self, word: str) -> bool:
        return self.word == word and bool(self.take())

    def expect(self, word: str) -> None:
        if not self.accept(word):
            raise self.expected(f"'{word}'")

    def expected(self, what: str) -> Malformed:
        return Malformed(f"expected {what}", self.word)

    def at_statement(self) -> bool:
        """Whether a label, an instruction or the end comes next."""
        word = self.word
        return not word or word in _STATEMENTS or word[-1] == ":" or (word[0] == "%" and self.peek() == "=")

    def at_type(self) -> bool:
        return bool(_TYPE.match(self.word)) and (self.word != "[" or self.peek(2) == "x")

    def group(self) -> str:
        """What stands between a bracket and its partner."""
        closing = [_CLOSING[self.take()]]
        start = self.end
        while closing:
            if not self.word:
                raise self.expected(f"'{closing[-1]}'")
            stop = self.start
            word = self.take()
            if word in _CLOSING:
                closing.append(_CLOSING[word])
            elif word == closing[-1]:
                closing.pop()
        return self.text[start:stop].strip()

    def type(self, may_be_function: bool = False) -> str:
        """A type as LLVM prints it. For a function type this is what it returns.

        In a pattern, a parenthesis after a type starts a nested instruction, unless the type `may_be_function`.
        """
        if not _TYPE.match(self.word):
            raise self.expected("a type")
        spelt = self._plain_type(self.take())
        while self.word in ("*", "(", "addrspace"):
            if self.word == "(" and self._is_pattern and not may_be_function:
                break
            if self.word == "(":
                self.parameters = self.group()
                continue
            spelt = pointer(self.group() if self.take() == "addrspace" and self.word == "(" else "0")
            if spelt != "ptr":
                self.accept("*")  # As in `i32 addrspace(1)*`, from before pointers were opaque.
        return spelt

    def whole_type(self) -> str:
        """Like `type`, but a function type is given whole, with its parameters."""
        self.parameters = _NO_FUNCTION
        spelt = self.type()
        is_function = self.parameters != _NO_FUNCTION and self.text[self.end - 1] == ")"
        return f"{spelt} ({self.parameters})" if is_function else spelt

    def _plain_type(self, word: str) -> str:
        if word == "{" or (word == "<" and self.word == "{"):
            packed = self.accept("{") if word == "<" else False
            members = self._members()
            struct = f"{{ {members} }}" if members else "{}"
            if packed:
                self.expect(">")
                return f"<{struct}>"
            return struct
        if word in ("<", "["):
            length = self.take()
            if length == "vscale":
                self.expect("x")
                length = f"vscale x {self.take()}"
            self.expect("x")
            element = self.type()
            self.expect(_CLOSING[word])
            return f"{word}{length} x {element}{_CLOSING[word]}"
        return f"target({self.group()})" if word == "target" and self.word == "(" else word

    def _members(self) -> str:
        members: list[str] = []
        while not self.accept("}"):
            if members:
                self.expect(",")
            members.append(self.type())
        return ", ".join(members)

    def value(self) -> None:
        """Step over a name or a constant."""
        word = self.word
        if word in ("<", "[", "{") or (word == "(" and self._is_pattern):
            self.group()
        elif word[:1] == "!":
            self.take()
            if self.word in ("(", "{") and self.start == self.end:
                self.group()
        elif word in LITERALS or word == "_" or word.startswith(("%", "@", 'c"', "{")) or _NUMBER.match(word):
            self.take()
        elif word in _CONSTANTS:
            self._compound(self.take())
        else:
            raise self.expected("a value")

    def _compound(self, word: str) -> None:
        if word in ("dso_local_equivalent", "no_cfi"):
            self.take()
            return
        while self.word.isidentifier():
            if self.take() == "inrange" and self.word == "(":
                self.group()
        if word == "asm":
            self.take()
            if self.accept(","):
                self.take()
        elif self.word == "(":
            self.group()
        else:
            raise self.expected("'('")

    def attributes(self, before_value: bool = False, unless: Container[str] = ()) -> dict[str, str]:
        """Keywords with their arguments, up to a type, or to a value. They also end at a word that is in `unless`."""
        found: dict[str, str] = {}
        while _KEYWORD.match(self.word) and not (self.word in _CONSTANTS if before_value else _TYPE.match(self.word)):
            if self.word in unless or (before_value and _NUMBER.match(self.word)):  # As in u0x1F.
                break
            name, argument = self.attribute()
            found[name] = argument
        return found

    def at_keyword(self) -> bool:
        return bool(_KEYWORD.match(self.word))

    def attribute(self) -> tuple[str, str]:
        name = self.take()
        if name[0] == '"':
            return unquote(name), unquote(self.take()) if self.accept("=") else ""
        if self.word == "(" and not (self._is_pattern and self.start > self.end):
            return name, self.group()
        return name, self.take() if name in ("align", "cc") or self.accept("=") else ""


def pointer(address_space: str) -> str:
    return "ptr" if address_space == "0" else f"ptr addrspace({address_space})"
