"""Parses the lines of a function's body."""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

from ..errors import Malformed
from ..limits import NESTING
from ..model import CERTAIN, Edge, Instruction, Kind, Piece, Token, signed
from ..target import name_code
from . import operands
from .operands import HIDE, REVEAL

_OPCODE = re.compile(r"\s*((?:[a-z][-a-z]*\s+(?=[A-Za-z]))*)([A-Za-z_]\w*+)(?:\s++|\Z)(?!:)(.*)", re.ASCII | re.DOTALL)
_FLAT = re.compile(r"(?>[^()]++|\([^(),=:]*+\))*+")
_BRACE = re.compile(r"[{}]")
_NESTING = re.compile(r'"[^"\n]*"|`[^`\n]*`|/\*.*?\*/|[();"`]|/\*', re.DOTALL)
_LABEL = re.compile(r"\s*bb\.(\d{1,9})(?![\w])[^:]*:\s*", re.ASCII)
_ATTRIBUTES = r"%ir-block|align|[-a-z]*(?:address-taken|entry|target)|landing-pad|bbsections|bb_id|call-frame-size"
_NAMED_LABEL = re.compile(
    rf"(?P<start>\s*bb\.(?P<number>[0-9]{{1,9}}))\.(?P<name>[-\w$.]*+(?=\s*[(:])|.{{0,1024}}?)"
    rf"(?:\s*+\((?P<attributes>(?:{_ATTRIBUTES})\b[^()]*+)\))?\s*+:(?P<rest>\s*+(?:;.*|/\*.*\*/\s*|\0)?)",
    re.ASCII,
)
"""llc prints a block's name without quotes, whatever it holds. LLVM keeps 1,024 characters of it."""
_LABEL_AND_MORE = re.compile(
    r'(\s*bb\.(\d{1,9})(?:\.[-\w$.]*)?\s*(?:\((?:"[^"]*"|[^()"])*\))?\s*:\s*+)(?!;|/\*).', re.ASCII
)
_LIST = re.compile(r"\s*(successors|liveins)\s*:")
_SUCCESSOR = re.compile(
    r"\s*%bb\.(\d{1,9})(?:\.[-\w$.]*)?\s*+(?:\(\s*(0[xX][0-9a-fA-F]{1,8}|\d{1,10})\s*\))?\s*", re.ASCII
)
_LIVE_IN = re.compile(r"\s*(\$\w+)\s*+(?::\s*(0[xX][0-9a-fA-F]{1,16}|\d{1,19}))?\s*", re.ASCII)
_BLOCK_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)


class Unfinished(Malformed):
    """A comment goes on in the next line."""


class Crowded(Malformed):
    """A label or a bundle's brace has more behind it. The first `length` characters are a piece of their own."""

    def __init__(self, length: int) -> None:
        super().__init__("expected the end of the line")
        self.length = length


class Label(Piece):
    __slots__ = ("number",)
    number: int


class Parsed(Piece):
    """An instruction, of which shapes.py makes a shape."""

    __slots__ = ("defs", "flags", "opcode", "operands")

    def __init__(self, text: str, kind: str, opcode: str, operands: list[Token], defs: int, flags: str) -> None:
        self.text, self.kind, self.opcode = text, kind, opcode
        self.operands, self.defs, self.flags = operands, defs, flags


class Successors(Piece):
    __slots__ = ("edges", "weights")
    edges: tuple[Edge, ...]
    weights: Sequence[Edge]


def hide(text: str) -> tuple[str, str]:
    """A line's code, with the separators in strings, brackets and comments hidden, and its `;` comment."""
    parts, start = [], 0
    opened: list[int] = []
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
        if len(opened) > NESTING:
            raise Malformed(f"brackets nest deeper than the limit of {NESTING}", text[token.start() :])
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
    results, _, rest = code.partition("=") if instruction.defs else ("", "", code)
    listed = rest.replace(instruction.flags, "", 1).partition(instruction.opcode)[2].rstrip().removesuffix(",")
    written = list(map(operands.read_operand, listed.split(","))) if listed.strip() else []
    count, indent = instruction.shape.count - instruction.defs, text[: len(text) - len(text.lstrip())]
    tokens = list(map(operands.result, results.split(","))) if instruction.defs else []
    memory, opens = memory.strip().translate(REVEAL), instruction.kind == Kind.BUNDLE_START
    flags, opcode = instruction.flags, instruction.opcode
    return Parts(indent, flags, opcode, tokens, written[:count], written[count:], memory, comment, opens)


def parse(text: str) -> Piece:
    """A trailing NUL says that the next piece follows on the same line."""
    if text.startswith("  bb.") and (named := _NAMED_LABEL.fullmatch(text)):
        return _label(text, named["number"])
    if "bb." in text and (crowded := _LABEL_AND_MORE.match(text)):
        if text[crowded.end(1) :] != "\0":
            raise Crowded(crowded.end(1))
        return _label(text, crowded[2])
    code, _, memory = text.partition("::")
    kind = Kind.INSTRUCTION
    # Nearly all lines can be split as they are. These tests are much faster than one regular expression.
    special = ";" in text or '"' in text or "{" in text or "}" in text or "*" in text or "`" in text
    if (
        special
        or (("(" in code or ")" in code) and not _FLAT.fullmatch(code))
        or (memory and not memory.endswith((")", ")\r")))
    ):
        bare = _bare(text)
        if brace := _BRACE.search(bare):
            if bare.count("{") + bare.count("}") > NESTING:
                raise Malformed(f"this line has more braces than the limit of {NESTING}", brace[0])
            if bare[brace.end() :].strip():
                raise Crowded(brace.end())
            if bare.strip() == "}":
                return Piece(text, Kind.BUNDLE_END)
            if brace[0] == "}":
                raise Malformed("a bundle's '}' goes on a line of its own", "}")
            kind = Kind.BUNDLE_START
        code, _, memory = bare.partition("{")[0].partition("::")
    results, equals, rest = code.partition("=")
    if not (found := _OPCODE.match(rest if equals else code)):
        if kind == Kind.BUNDLE_START or memory or equals:
            raise Malformed("expected an opcode", rest or "=")
        return _other(text, code)
    flags, opcode, arguments = found.groups()
    tokens = list(map(operands.result, results.split(","))) if equals else []
    defs = len(tokens)
    if arguments:
        tokens += map(operands.read_operand, arguments.rstrip().removesuffix(",").split(","))
        while tokens and tokens[-1].kind == "trailer":
            del tokens[-1]
    return Parsed(text, kind, opcode, tokens, defs, flags)


def _other(text: str, code: str) -> Piece:
    if listed := _LIST.match(code):
        if listed[1] == "liveins":
            return Piece(text, Kind.LIVE_INS)
        successors = Successors(text, Kind.SUCCESSORS)
        successors.weights = list(map(_successor, _entries(code)))
        successors.edges = normalized(successors.weights)
        return successors
    if found := _LABEL.fullmatch(code):
        return _label(text, found[1])
    if not code.strip():
        return Piece(text, Kind.OTHER)
    if code.lstrip().startswith("bb."):
        raise Malformed("a block starts with a line such as 'bb.1:'")
    if code.lstrip().startswith("#"):
        raise Malformed("a comment inside a function's body starts with ';'")
    if re.match(r"\s*(?:[a-z-]+\s+)*[$%]", code):
        raise Malformed("expected '=' after the results, and then an opcode")
    raise Malformed("expected an opcode", code)


def _label(text: str, number: str) -> Label:
    label = Label(text, Kind.LABEL)
    label.number = int(number)
    return label


def label_name(label: Piece) -> str:
    """The `name` of `bb.1.name:`."""
    found = _NAMED_LABEL.fullmatch(label.text)
    return found["name"] if found else ""


def label_attributes(label: Piece) -> list[str]:
    """The first word of each, such as "landing-pad" or "align"."""
    found = _NAMED_LABEL.fullmatch(label.text)
    listed = found["attributes"] or "" if found else re.sub(r'"[^"]*"|;.*', "", label.text).partition("(")[2]
    return re.findall(r"(?:^|,)\s*([a-z][-\w]*)", listed)


def with_quoted_name(label: Piece) -> Piece:
    """`bb.1.a b:` as `bb.1 (%ir-block."a b"):`."""
    if not (found := _NAMED_LABEL.fullmatch(label.text)):
        return label
    name = re.sub(r'["\\]', lambda special: f"\\{ord(special[0]):02X}", found["name"])
    attributes = ", ".join(filter(None, [f'%ir-block."{name}"', found["attributes"]]))
    return _label(f"{found['start']} ({attributes}):{found['rest']}", found["number"])


def annotations(instruction: Instruction) -> list[tuple[str, str]]:
    """What follows the operands, such as `debug-location !7`, as names and values."""
    trailers = parts(instruction).trailers if operands.TRAILER.search(instruction.text) else []
    return [(name, value) for name, _, value in (token.text.partition(" ") for token in trailers)]


def _integer(text: str) -> int:
    return int(text, 16 if text[:2].lower() == "0x" else 10)


def _entries(code: str) -> list[str]:
    listed = code.partition(":")[2]
    return listed.split(",") if listed.strip() else []


@functools.lru_cache(1 << 16)
def _successor(entry: str) -> Edge:
    if not (found := _SUCCESSOR.fullmatch(entry)):
        raise Malformed("expected a block, as in %bb.1 or %bb.1(0x40000000)", entry or ",")
    return Edge(int(found[1]), _integer(found[2] or "0"))


class LiveIn(NamedTuple):
    """The lanes are a signed 64-bit mask, and -1 if there is none."""

    name: str
    code: int
    lanes: int


@functools.lru_cache(1 << 16)
def live_in(entry: str) -> LiveIn:
    if not (found := _LIVE_IN.fullmatch(entry)):
        raise Malformed("expected a physical register", entry or ",")
    return LiveIn(found[1], name_code(found[1]), signed(_integer(found[2])) if found[2] else -1)


def live_ins(piece: Piece) -> list[LiveIn]:
    return list(map(live_in, _entries(_bare(piece.text) if ";" in piece.text or "*" in piece.text else piece.text)))


def normalized(weights: Sequence[Edge]) -> tuple[Edge, ...]:
    """Weights as probabilities, rounded as llc does on loading."""
    total = sum(weight for _, weight in weights)
    if not total:
        return tuple(Edge(target, (CERTAIN + len(weights) // 2) // len(weights)) for target, _ in weights)
    return tuple(Edge(target, (weight * CERTAIN + total // 2) // total) for target, weight in weights)
