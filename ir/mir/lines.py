"""Parses the lines of a function's body."""

import re
from typing import NamedTuple

from ..errors import Malformed
from ..model import CERTAIN, Edge, Instruction, Kind, Piece, Token
from . import operands
from .operands import HIDE, REVEAL

_OPCODE = re.compile(r"\s*((?:[a-z][-a-z]*\s+(?=[A-Za-z]))*)([A-Za-z_]\w*)(?![^\s,])", re.ASCII)
_SPECIAL = re.compile(r'[;{}"`]|/\*')
_NESTING = re.compile(r'"[^"\n]*"|`[^`\n]*`|/\*.*?\*/|[();"`]|/\*', re.DOTALL)
_LABEL = re.compile(r"\s*bb\.(\d{1,9})(?![\w])[^:]*:\s*", re.ASCII)
_LIST = re.compile(r"\s*(successors|liveins)\s*:")
_SUCCESSOR = re.compile(r"\s*%bb\.(\d{1,9})(?:\.[-\w$.]*)?\s*(?:\(\s*(0[xX][0-9a-fA-F]{1,8}|\d{1,10})\s*\))?\s*", re.ASCII)
_LIVE_IN = re.compile(r"\s*(\$\w+)\s*(?::\s*(0[xX][0-9a-fA-F]{1,16}|\d{1,19}))?\s*", re.ASCII)
_BLOCK_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)


class Unfinished(Malformed):
    """A comment goes on in the next line."""


class Crowded(Malformed):
    """A bundle's brace has more behind it. The first `length` characters are a piece of their own."""

    def __init__(self, length: int) -> None:
        super().__init__("expected the end of the line")
        self.length = length


class Label(Piece):
    __slots__ = ("number",)
    number: int


class Successors(Piece):
    __slots__ = ("weights",)
    weights: list[Edge]


def hide(text: str) -> tuple[str, str]:
    """A line's code, with the separators in strings, brackets and comments hidden, and its `;` comment."""
    parts, start, opened = [], 0, []
    for token in _NESTING.finditer(text):
        between, found = text[start : token.start()], token[0]
        parts.append(between.translate(HIDE) if opened else between)
        start = token.end()
        if found == ";":
            start = token.start()
            break
        if found == "/*":
            raise Unfinished("this comment is never closed", text[token.start() :])
        if found in ('"', "`"):
            raise Malformed("this string is never closed", text[token.start() :])
        if found == ")" and not opened:
            raise Malformed("this bracket was never opened", text[token.start() :])
        opened += [token.start()] * (found == "(")
        del opened[len(opened) - (found == ")") :]
        parts.append(found.translate(HIDE))
    else:
        parts.append(text[start:])
        start = len(text)
    if opened:
        raise Malformed("this bracket is never closed", text[opened[-1] :])
    return "".join(parts), text[start:]


def _bare(text: str) -> str:
    """A line's code without any comments, at the same columns."""
    code = hide(text.rstrip("\0"))[0]
    return _BLOCK_COMMENT.sub(lambda comment: " " * len(comment[0]), code) if "/*" in code else code


class Parts(NamedTuple):
    """An instruction's line, taken apart so that it can be put together differently."""

    indent: str
    flags: str
    opcode: str
    results: list[Token]
    arguments: list[Token]
    trailers: list[Token]
    memory: str = ""
    comment: str = ""
    opens_bundle: bool = False

    def text(self) -> str:
        results = ", ".join(token.text for token in self.results)
        arguments = ", ".join(token.text for token in self.arguments + self.trailers)
        words = [results and f"{results} =", *self.flags.split(), self.opcode, arguments]
        words += [self.memory and f":: {self.memory}", "{" * self.opens_bundle, self.comment]
        return self.indent + " ".join(filter(None, words))


def parts(instruction: Instruction) -> Parts:
    text = instruction.text.rstrip("\0\r")
    code, comment = hide(text)
    code, _, memory = code.partition("{")[0].partition("::")
    results, _, rest = code.rpartition("=")
    listed = rest.partition(instruction.opcode)[2]
    written = list(map(operands.operand, listed.split(","))) if listed.strip() else []
    count, indent = len(instruction.operands) - instruction.defs, text[: len(text) - len(text.lstrip())]
    tokens = list(map(operands.result, results.split(","))) if instruction.defs else []
    memory, opens = memory.strip().translate(REVEAL), instruction.kind == Kind.BUNDLE_START
    flags, opcode = instruction.flags, instruction.opcode
    return Parts(indent, flags, opcode, tokens, written[:count], written[count:], memory, comment, opens)


def parse(text: str) -> Piece:
    """A trailing NUL says that the next piece follows on the same line."""
    code, _, memory = text.partition("::")
    kind = Kind.INSTRUCTION
    if "(" in code or _SPECIAL.search(text) or memory.count("(") != memory.count(")"):
        bare = _bare(text)
        if (brace := re.search("[{}]", bare)) and bare[brace.end() :].strip():
            raise Crowded(brace.end())
        if brace and brace[0] == "}":
            if bare.strip() != "}":
                raise Malformed("a bundle's '}' goes on a line of its own", "}")
            return Piece(text, Kind.BUNDLE_END)
        if brace:
            kind = Kind.BUNDLE_START
        code = bare.partition("{")[0].partition("::")[0]
    results, equals, rest = code.partition("=")
    if not equals:
        rest = code
    if not (found := _OPCODE.match(rest)):
        return _other(text, code, rest)
    tokens = list(map(operands.result, results.split(","))) if equals else []
    defs = len(tokens)
    if (arguments := rest[found.end() :]) and not arguments.isspace():
        tokens += map(operands.operand, arguments.split(","))
        while tokens and tokens[-1].kind == "trailer":
            del tokens[-1]
    return Instruction(text, kind, found[2], tokens, defs, found[1])


def _other(text: str, code: str, rest: str) -> Piece:
    if listed := _LIST.match(code):
        if listed[1] == "liveins":
            return Piece(text, Kind.LIVE_INS)
        successors = Successors(text, Kind.SUCCESSORS)
        entries = _entries(code.translate(REVEAL), _SUCCESSOR, "a block, as in %bb.1 or %bb.1(0x40000000)")
        successors.weights = [Edge(int(number), _integer(weight or "0")) for number, weight in entries]
        return successors
    if found := _LABEL.fullmatch(code):
        label = Label(text, Kind.LABEL)
        label.number = int(found[1])
        return label
    if not code.strip() and not _bare(text).strip():
        return Piece(text, Kind.OTHER)
    if code.lstrip().startswith("bb."):
        raise Malformed("a block starts with a line such as 'bb.1:'")
    if code.lstrip().startswith("#"):
        raise Malformed("a comment inside a function's body starts with ';'")
    if "=" not in code and re.match(r"\s*(?:[a-z-]+\s+)*[$%]", code):
        raise Malformed("expected '=' after the results, and then an opcode")
    raise Malformed("expected an opcode", rest or "=")


def _integer(text: str) -> int:
    return int(text, 16 if text[:2].lower() == "0x" else 10)


def _entries(code: str, pattern: re.Pattern[str], wanted: str) -> list[tuple[str, ...]]:
    listed = code.partition(":")[2]
    entries = []
    for entry in listed.split(",") if listed.strip() else ():
        if not (found := pattern.fullmatch(entry)):
            raise Malformed(f"expected {wanted}", entry or ",")
        entries.append(found.groups(""))
    return entries


def live_ins(piece: Piece) -> list[tuple[str, int]]:
    """The registers of a `liveins:` line, with their lanes. -1 stands for all."""
    entries = _entries(_bare(piece.text), _LIVE_IN, "a physical register")
    return [(name, _integer(lanes) if lanes else -1) for name, lanes in entries]


def normalized(weights: list[Edge]) -> tuple[Edge, ...]:
    """Weights as probabilities, rounded as llc does on loading."""
    total = sum(weight for _, weight in weights)
    if not total:
        return tuple(Edge(target, (CERTAIN + len(weights) // 2) // len(weights)) for target, _ in weights)
    return tuple(Edge(target, (weight * CERTAIN + total // 2) // total) for target, weight in weights)
