"""The small mistakes that can be made in a rule file: a lost condition, a wrong opcode, or swapped operands."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

_MIR_SWAPS = [("_AND_", "_OR_"), ("_XOR_", "_AND_"), ("_ANDN2_", "_AND_"), ("EXECZ", "EXECNZ"), ("SCC0", "SCC1")]
_MIR_SWAPS += [("VCCZ", "VCCNZ"), ('"sub0"', '"sub1"')]
_WORD_SWAPS = [("true", "false"), ("add", "sub"), ("and", "or"), ("xor", "or"), ("shl", "lshr"), ("udiv", "sdiv")]
_WORD_SWAPS += [("urem", "srem"), ("eq", "ne"), ("slt", "sle"), ("if_true", "if_false"), ("0", "1")]

_BODY = re.compile(r":-((?:`[^`]*`|\"[^\"]*\"|[^`\"])*?)\.(?=\s)")
_PIECE = re.compile(r"`[^`]*`|\"[^\"]*\"|.", re.DOTALL)
_TWO_HOLES = re.compile(r"(?=(\{[\w:]+\})(, (?:\w+ )?)(\{[\w:]+\}))")
_TWO_VARIABLES = re.compile(r"(?<=[( ])(?=([A-Z]\w*)(, )([A-Z]\w*)[,)])")
_HOLE = re.compile(r"\{[A-Z]\w*\}")
_QUOTE = re.compile(r"`[^`]*`")


class Mutant(NamedTuple):
    """The text from `start` to `end` is replaced."""

    path: str
    start: int
    end: int
    replacement: str


def _conditions(text: str) -> Iterator[tuple[int, int]]:
    """Where each condition of a rule's body is, with one of the commas beside it."""
    for body in _BODY.finditer(text):
        depth, commas = 0, []
        for piece in _PIECE.finditer(text, *body.span(1)):
            depth += (piece[0] in "({[") - (piece[0] in ")}]")
            if piece[0] == "," and not depth:
                commas.append(piece.start())
        if commas:
            yield body.start(1), commas[0] + 1
            yield from zip(commas, [*commas[1:], body.end(1)], strict=True)


def mutants_of(path: str, source: str) -> Iterator[Mutant]:
    text = re.sub(r"//.*|(?m:^\.decl.*)", lambda skipped: " " * len(skipped[0]), source)
    for edits in (_lost_conditions, _wrong_words, _swapped_operands, _wrong_operands):
        yield from (Mutant(path, *edit) for edit in edits(text))


def _lost_conditions(text: str) -> Iterator[tuple[int, int, str]]:
    for start, end in _conditions(text):
        # Without a condition that binds a variable, a rule would not compile.
        rule = text[text.rfind(".\n", 0, start) + 1 : start] + text[end : text.find(".\n", end)]
        body = rule.partition(":-")[2]
        if all(name in body or name not in rule for name in re.findall(r"\b[A-Z]\w*", text[start:end])):
            yield start, end, ""


def _wrong_words(text: str) -> Iterator[tuple[int, int, str]]:
    for swaps, boundary in ((_MIR_SWAPS, ""), (_WORD_SWAPS, r"\b")):
        for one, other in swaps + [pair[::-1] for pair in swaps]:
            yield from ((*found.span(), other) for found in re.finditer(boundary + one + boundary, text))


def _swapped_operands(text: str) -> Iterator[tuple[int, int, str]]:
    for found in (*_TWO_HOLES.finditer(text), *_TWO_VARIABLES.finditer(text)):
        first, comma, second = found.groups()
        if first != second:
            yield found.start(1), found.end(3), second + comma + first


def _wrong_operands(text: str) -> Iterator[tuple[int, int, str]]:
    """A hole of a pattern or a template names the same variable as the hole before it."""
    for quote in _QUOTE.finditer(text):
        for previous, hole in pairwise(_HOLE.finditer(text, *quote.span())):
            if previous[0] != hole[0]:
                yield *hole.span(), previous[0]
