"""Splits the body of a function of LLVM IR into statements, and finds their operands.

    %sum = add nsw i32 %x, 1, !dbg !7 ; note
    `------ the shape -----'`- left as text -'

lines.py runs this on each body that is read and each instruction that a pass writes. Python would be too slow for that,
so these are `@kernel` functions, which are compiled to native code.

A statement's shape is its text with each local name cut down to its `%`, and each distinct shape gets a number. Python
then parses only the shapes that are new, and says where their operands are. From that `add_operands` finds them in each
line.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...engine import kernel
from ..characters import (
    DIGIT_VALUES,
    IS_BLANK,
    IS_DIGIT,
    IS_IN_NAME,
    IS_LETTER,
    NOT_A_DIGIT,
    UNCLOSED,
    comment_end,
    count_newlines,
    find,
    has_at,
    is_one_of,
    skip,
    table_of,
    trimmed_end,
)
from ..lines import NAMED, NEWLINE, NO_TOKEN, Kind, ScanJob
from ..tokens import HeadTrait, TokenTrait

if TYPE_CHECKING:
    from array import array

    from .lines import IRLines

UNNUMBERED = 10_000_000_000
"""The code of a result that has no name, until it is counted."""

UNWRITTEN = -1
"""The offset of such a result in its shape."""


class ShapeKind:
    """`WITH_OTHER_NAMES` is an instruction with a `%` that starts no operand, such as that of a type."""

    INSTRUCTION, WITH_OTHER_NAMES, DIRECTIVE, BROKEN = range(4)


_IS_PLAIN = bytes(not is_special for is_special in table_of('()[]{},";/\n'))
_CLAUSES = b"to catch filter cleanup "
"""LLVM starts a new line within an `invoke` or a `landingpad` with these."""


@kernel
def scan_texts(lines: IRLines, job: ScanJob, are_whole: bool) -> None:
    """Add lines that have no operands yet. If the texts `are_whole`, each is known to be just one statement."""
    for number in range(len(job.scopes)):
        position = job.begin(number)
        while position < job.end:
            start = position
            position = _scan_line(lines, job, start, are_whole)
            if job.are_from_file:
                job.origin += count_newlines(lines.text, start, position)
        job.firsts.append(len(lines.kind))


def _scan_line(lines: IRLines, job: ScanJob, start: int, is_whole: bool) -> int:
    """Gives the start of the next line."""
    text = lines.text
    first = skip(text, start, IS_BLANK)
    if first >= job.end or _ends_code(text, first):
        return _close(lines, job, Kind.OTHER, min(first, job.end))
    label_end = _name_end(text, first, job.end)
    if label_end > first and text[label_end] == ord(":"):
        return _close(lines, job, Kind.LABEL, label_end + 1)

    line = len(lines.kind)
    code_end = _code_end(lines, job, first, is_whole)
    operands_end = code_end
    if _are_annotations(text, lines.first_annotation, code_end):
        operands_end = lines.first_annotation
    end = _close(lines, job, Kind.INSTRUCTION, code_end)
    lines.operands_end[line] = operands_end - start
    lines.head[line] = _intern_shape(lines, line, -1)
    return end


def _ends_code(text: array[int], position: int) -> bool:
    return text[position] == NEWLINE or text[position] == ord(";")


def _close(lines: IRLines, job: ScanJob, kind: int, code_end: int) -> int:
    """End a line whose code ends at a position. If more code follows, that is the next line."""
    end = min(skip(lines.text, code_end, IS_BLANK), job.end)
    if end < job.end and _ends_code(lines.text, end):
        end = min(find(lines.text, end, job.end, NEWLINE) + 1, job.end)
    line = lines.end_line(job, kind, end)
    lines.code_end[line] = code_end - lines.start[line]
    return end


def _name_end(text: array[int], start: int, end: int) -> int:
    """The end of a name without its `%`, which may be in quotes."""
    if text[start] == ord('"'):
        closing = find(text, start + 1, end, ord('"'))
        return closing + 1 if closing < end else start
    return min(skip(text, start, IS_IN_NAME), end)


def _code_end(lines: IRLines, job: ScanJob, start: int, is_whole: bool) -> int:
    """The end of a statement, as LLVM would lay it out. This also finds where its annotations may start."""
    text = lines.text
    lines.first_annotation = job.end
    depth = 0
    position = start
    code_end = start
    while True:
        run_start = position
        position = min(skip(text, position, _IS_PLAIN), job.end)
        if trimmed_end(text, run_start, position) > run_start:
            code_end = trimmed_end(text, run_start, position)
        if position == job.end:
            return code_end
        byte = text[position]
        if _ends_code(text, position):
            position = find(text, position, job.end, NEWLINE) + 1
            if position >= job.end or not (is_whole or depth > 0 or _starts_clause(text, position)):
                return code_end
            continue
        if byte in b"([{":
            depth += 1
        elif byte in b")]}":
            depth -= 1
        elif byte == ord('"'):
            position = min(find(text, position + 1, job.end, ord('"')), job.end - 1)
        elif has_at(text, position, b"/*") and comment_end(text, position, job.end) != UNCLOSED:
            position = comment_end(text, position, job.end) - 1
        elif depth == 0 and has_at(text, position, b", !"):
            lines.first_annotation = min(lines.first_annotation, position)
        position += 1
        code_end = position


def _starts_clause(text: array[int], position: int) -> bool:
    start = skip(text, position, IS_BLANK)
    end = skip(text, start, IS_IN_NAME)
    return text[end] != ord(":") and is_one_of(text, start, end, _CLAUSES)


def _are_annotations(text: array[int], position: int, end: int) -> bool:
    """Whether some text is just a list such as `, !dbg !7, !prof !3`. Any other stays in the shape."""
    if position >= end:
        return False
    while position < end and has_at(text, position, b", !") and IS_LETTER[text[position + 3]]:
        position = skip(text, position + 3, IS_IN_NAME)
        if not has_at(text, position, b" !") or not IS_DIGIT[text[position + 2]]:
            return False
        position = skip(text, position + 2, IS_DIGIT)
    return position == end


def _intern_shape(lines: IRLines, line: int, first_try: int) -> int:
    """Cuts every name, or with the shape that this gave on a `first_try`, just those of that shape's operands."""
    text = lines.text
    word = lines.head_words.text
    position = skip(text, lines.start[line], IS_BLANK)
    end = lines.start[line] + lines.operands_end[line]
    offset = 0
    while position < end:
        percent = find(text, position, end, ord("%"))
        word.extend(text[position : min(percent + 1, end)])
        offset += percent - position
        position = _name_end(text, percent + 1, end) if percent < end else end
        if first_try >= 0 and percent < end and not _has_operand_at(lines, first_try, offset):
            word.extend(text[percent + 1 : position])
        offset += 1
    return lines.head_words.intern()


def _has_operand_at(lines: IRLines, shape: int, offset: int) -> bool:
    """Searches by bisection, as a `switch` may have many operands."""
    low = lines.first_slot[shape]
    high = lines.first_slot[shape + 1]
    while low < high:
        middle = (low + high) // 2
        if lines.slot_offset[middle] == offset:
            return lines.slot_length[middle] == 1
        if lines.slot_offset[middle] < offset:
            low = middle + 1
        else:
            high = middle
    return False


@kernel
def restore_other_names(lines: IRLines, first: int) -> None:
    """Give the lines with names that are no operands a shape that has those names."""
    for line in range(first, len(lines.kind)):
        if lines.kind[line] == Kind.INSTRUCTION and lines.shape_kind[lines.head[line]] == ShapeKind.WITH_OTHER_NAMES:
            lines.head[line] = _intern_shape(lines, line, lines.head[line])


@kernel
def add_operands(lines: IRLines, job: ScanJob, broken: array[int]) -> None:
    """`broken` gets the lines that are not one whole statement."""
    for number in range(len(job.scopes)):
        job.begin(number)
        for line in range(job.firsts[number], job.firsts[number + 1]):
            start = skip(lines.text, lines.start[line], IS_BLANK)
            if lines.kind[line] == Kind.LABEL:
                end = lines.start[line] + lines.code_end[line] - 1
                _add_operand(lines, line, NO_TOKEN, _code(lines, job.scope, start, end), start, end)
            elif lines.kind[line] == Kind.INSTRUCTION:
                shape_kind = lines.shape_kind[lines.head[line]]
                if shape_kind == ShapeKind.DIRECTIVE:
                    lines.kind[line] = Kind.OTHER
                elif shape_kind == ShapeKind.BROKEN:
                    broken.append(line)
                else:
                    _add_slots(lines, job, line, start)
            lines.first_operand[line + 1] = len(lines.token)


def _add_slots(lines: IRLines, job: ScanJob, line: int, start: int) -> None:
    """Each name moves the operands after it further from where they are in the shape."""
    shape = lines.head[line]
    lines.result_count[line] = lines.shape_results[shape]
    shift = start
    for slot in range(lines.first_slot[shape], lines.first_slot[shape + 1]):
        token = lines.slot_token[slot]
        position = shift + lines.slot_offset[slot]
        if lines.slot_offset[slot] == UNWRITTEN:
            _add_operand(lines, line, token, UNNUMBERED, start, start)
        elif lines.token_traits[token] & (TokenTrait.VIRTUAL | TokenTrait.BLOCK):
            end = _name_end(lines.text, position + 1, job.end)
            _add_operand(lines, line, token, _code(lines, job.scope, position + 1, end), position, end)
            shift += end - position - 1
        else:
            _add_operand(lines, line, token, 0, position, position + lines.slot_length[slot])


def _add_operand(lines: IRLines, line: int, token: int, code: int, start: int, end: int) -> None:
    lines.token.append(token)
    lines.code.append(code)
    lines.operand_start.append(start - lines.start[line])
    lines.operand_end.append(end - lines.start[line])


def _code(lines: IRLines, scope: int, start: int, end: int) -> int:
    """A name in quotes is the same as one without, if it needs none."""
    text = lines.text
    if text[start] != ord('"') or end == start:
        return lines.code_of(scope, start, end)
    word = lines.name_words.text
    lines.begin_name(scope)
    name_start = len(word)
    position = start + 1
    while position < end - 1:
        byte = text[position]
        if byte == ord("\\") and max(DIGIT_VALUES[text[position + 1]], DIGIT_VALUES[text[position + 2]]) < NOT_A_DIGIT:
            byte = 16 * DIGIT_VALUES[text[position + 1]] + DIGIT_VALUES[text[position + 2]]
            position += 2
        if not IS_IN_NAME[byte] or (IS_DIGIT[byte] and len(word) == name_start):
            del word[name_start:]
            word.extend(text[start:end])
            break
        word.append(byte)
        position += 1
    return NAMED + lines.name_words.intern()


@kernel
def find_codes(lines: IRLines, job: ScanJob, codes: array[int]) -> None:
    """Each text is a name with its `%`, and a newline."""
    for number in range(len(job.scopes)):
        start = job.begin(number)
        codes.append(_code(lines, job.scope, start + 1, job.end - 1))


# Numbering


@kernel
def count_unnamed(lines: IRLines, job: ScanJob, first: int, end: int, number: int, order: array[int]) -> None:
    """List the lines of a function, with a label that has no text for each block without one.

    Those blocks, and the results that have no name, get the numbers that LLVM gives them. `number` is the first.
    """
    is_in_block = False
    for line in range(first, end):
        kind = lines.kind[line]
        if kind == Kind.INSTRUCTION and not is_in_block:
            job.origin = lines.origin[line]
            lines.add_operand(NO_TOKEN, number, len(lines.text), len(lines.text))
            order.append(lines.end_line(job, Kind.LABEL, len(lines.text)))
            number += 1
        order.append(line)
        if kind == Kind.LABEL or lines.result_count[line]:
            operand = lines.first_operand[line]
            if lines.code[operand] == UNNUMBERED:
                lines.code[operand] = number
            if lines.code[operand] < NAMED:
                number = lines.code[operand] + 1
        if kind != Kind.OTHER:
            is_in_block = kind == Kind.LABEL or not lines.head_traits[lines.head[line]] & HeadTrait.BARRIER


@kernel
def numbers_rise(lines: IRLines, order: array[int], number: int) -> bool:
    """Whether LLVM accepts the numbers as they are. It allows gaps, but gives what has no name the next number."""
    for position in range(len(order)):
        line = order[position]
        if lines.kind[line] == Kind.LABEL or lines.result_count[line]:
            operand = lines.first_operand[line]
            code = lines.code[operand]
            is_written = lines.operand_end[operand] > lines.operand_start[operand]
            if code < number or (code > number and not is_written):
                return False
            if code < NAMED:
                number = code + 1
    return True
