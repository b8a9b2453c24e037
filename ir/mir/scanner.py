"""Splits the body of a MIR function into lines, and each instruction into its operands and its opcode with flags.

    renamable %5.sub0:vreg_64 = nsw V_ADD_U32_e64 killed %4, %bb.7.exit, 0, debug-location !9 :: (load (s32)) ; note
    `------ a result -------'   `-- the head ---' `--- other operands ---'  `------ left as text -----------'

lines.py runs this on each body that is read and each instruction that a pass writes. Python would be too slow for that,
so this is a `@kernel`, which is compiled to native code.

Each distinct head or operand is a word, and gets a number. For that, an operand's virtual register or block is cut down
to `%0` or `%bb.0`, and a result gets an `=` after it. Python then parses only the words that are new. The registers in
`liveins:` are read when they are needed.
"""

from __future__ import annotations

import string
from typing import TYPE_CHECKING

from ...engine import kernel
from ..characters import (
    DIGIT_VALUES,
    IS_BLANK,
    IS_DIGIT,
    IS_IN_NAME,
    IS_LETTER,
    IS_WORD,
    UNCLOSED,
    comment_end,
    count_newlines,
    find,
    has_at,
    is_one_of,
    line_end,
    skip,
    table_of,
    trimmed_end,
)
from ..limits import NESTING
from ..lines import NAMED, NEWLINE, NO_TOKEN, Kind, Lines, ScanJob, TextsToScan

if TYPE_CHECKING:
    from array import array

    from ..hashing import Interner
    from .lines import MachineLines


class ScanStopped(Exception):
    """The scan says what is wrong, and where."""


class Fault:
    """Why the scanner stops. Each is the position of its message."""

    OPEN_COMMENT, OPEN_STRING, OPEN_BRACKET, STRAY_BRACKET, TOO_DEEP, LABEL, SUCCESSOR = range(7)
    HASH, NO_EQUALS, NO_OPCODE, NO_COMMA, CLOSING_BRACE = range(7, 12)
    NO_LABEL, LATE_SUCCESSORS, LATE_LIVE_INS, OPEN_BUNDLE, NO_BUNDLE = range(12, 17)

    MESSAGES = (
        "this comment is never closed",
        "this string is never closed",
        "this bracket is never closed",
        "this bracket was never opened",
        f"brackets nest deeper than the limit of {NESTING}",
        "a block starts with a line such as 'bb.1:'",
        "expected a block, as in %bb.1 or %bb.1(0x40000000)",
        "a comment inside a function's body starts with ';'",
        "expected '=' after the results, and then an opcode",
        "expected an opcode",
        "expected a comma or the end of the instruction",
        "a bundle's '}' goes on a line of its own",
        "expected a block's label, such as 'bb.0:'",
        "'successors:' must come before the block's instructions",
        "'liveins:' must come before the block's instructions",
        "this bundle is not closed before the next bundle or block",
        "this '}' closes no bundle",
    )


_IS_PLAIN = bytes(not is_special for is_special in table_of(',=:{};\n()"`/'))
_IS_IN_FLAG = table_of(string.ascii_lowercase + "-")
_IS_IN_REGISTER = table_of(string.ascii_letters + string.digits + "_-$")
_STARTS_TRAILER = table_of("cdhmp")

_TRAILERS = (
    b"debug-location debug-instr-number pre-instr-symbol post-instr-symbol heap-alloc-marker pcsections mmra cfi-type "
    b"deactivation-symbol "
)
_NO_REGISTERS = b"bb stack fixed-stack const jump-table subreg ir-block ir "
"""With a `%` before and a dot after, these start other operands."""

_MOST_DIGITS = 9
_HEAVIEST = (1 << 32) - 1


class Scan(ScanJob):
    def __init__(self, lines: Lines, texts: TextsToScan) -> None:
        super().__init__(lines, texts)
        self.fault = self.fault_position = 0
        self.spans_lines = False

    def stop(self, fault: int, position: int) -> None:
        self.fault = fault
        self.fault_position = position
        raise ScanStopped


@kernel
def scan_texts(lines: MachineLines, scan: Scan) -> None:
    for number in range(len(scan.scopes)):
        position = scan.begin(number)
        while position < scan.end:
            start = position
            position = _scan_line(lines, scan, start)
            if scan.spans_lines and scan.are_from_file:
                scan.origin += count_newlines(lines.text, start, position)
                scan.spans_lines = False
            elif scan.are_from_file and lines.text[position - 1] == NEWLINE:
                scan.origin += 1
        if scan.are_from_file:
            _check_order(lines, scan, scan.firsts[number])
        scan.firsts.append(len(lines.kind))


def _scan_line(lines: MachineLines, scan: Scan, start: int) -> int:
    """Gives the start of the next line."""
    text = lines.text
    position = _skip_space(text, scan, start)
    if _ends_code(text, position):
        return _close(lines, scan, Kind.OTHER, position)
    if text[position] == ord("}"):
        return _close(lines, scan, Kind.BUNDLE_END, position + 1)
    if text[position] == ord("#"):
        scan.stop(Fault.HASH, position)
    if has_at(text, position, b"bb."):
        return _scan_label(lines, scan, position)
    if _is_key(text, position, b"successors"):
        return _scan_successors(lines, scan, find(text, position, scan.end, ord(":")) + 1)
    if _is_key(text, position, b"liveins"):
        return _close(lines, scan, Kind.LIVE_INS, _code_end(text, scan, position))
    return _scan_instruction(lines, scan, position)


def _is_key(text: array[int], position: int, key: bytes) -> bool:
    return has_at(text, position, key) and text[skip(text, position + len(key), IS_BLANK)] == ord(":")


def _ends_code(text: array[int], position: int) -> bool:
    return text[position] == NEWLINE or text[position] == ord(";")


def _skip_space(text: array[int], scan: Scan, position: int) -> int:
    """Steps over blanks and `/* */` comments."""
    position = skip(text, position, IS_BLANK)
    while has_at(text, position, b"/*"):
        position = skip(text, _skip_comment(text, scan, position), IS_BLANK)
    return position


def _skip_comment(text: array[int], scan: Scan, position: int) -> int:
    end = comment_end(text, position, scan.end)
    if end == UNCLOSED:
        scan.stop(Fault.OPEN_COMMENT, position)
    scan.spans_lines = True
    return end


def _close(lines: MachineLines, scan: Scan, kind: int, code_end: int) -> int:
    """End a line whose code ends at a position. If more code follows, that is the next line."""
    end = _skip_space(lines.text, scan, code_end)
    end = line_end(lines.text, end) + 1 if _ends_code(lines.text, end) else code_end
    line = lines.end_line(scan, kind, end)
    lines.code_end[line] = code_end - lines.start[line]
    return end


def _separator(text: array[int], scan: Scan, position: int) -> int:
    """The next `,`, `=`, `::`, brace, `;` or newline that is outside brackets, strings and comments."""
    depth = 0
    bracket = position
    while True:
        position = skip(text, position, _IS_PLAIN)
        byte = text[position]
        if byte == ord("("):
            bracket = position if depth == 0 else bracket
            depth += 1
            if depth > NESTING:
                scan.stop(Fault.TOO_DEEP, position)
        elif byte == ord(")"):
            depth -= 1
            if depth < 0:
                scan.stop(Fault.STRAY_BRACKET, position)
        elif byte == ord('"') or byte == ord("`"):
            position = _closing_quote(text, scan, position)
        elif byte == ord("/"):
            if text[position + 1] == ord("*"):
                position = _skip_comment(text, scan, position) - 1
        elif depth > 0:
            if _ends_code(text, position):
                scan.stop(Fault.OPEN_BRACKET, bracket)
        elif byte != ord(":") or text[position + 1] == ord(":"):
            return position
        position += 1


def _closing_quote(text: array[int], scan: Scan, opening: int) -> int:
    position = opening + 1
    while text[position] != text[opening]:
        if text[position] == NEWLINE:
            scan.stop(Fault.OPEN_STRING, opening)
        position += 1
    return position


def _code_end(text: array[int], scan: Scan, position: int) -> int:
    """The next brace, `;` or newline that is outside brackets, strings and comments."""
    position = _separator(text, scan, position)
    while text[position] in b",=:":
        position = _separator(text, scan, position + 1)
    return position


def _number(text: array[int], start: int, end: int, base: int) -> int:
    number = 0
    for position in range(start, end):
        number = base * number + DIGIT_VALUES[text[position]]
    return number


def _block_number_end(text: array[int], start: int) -> int:
    """The end of the N of `bb.N`, which is its start if there is none."""
    end = skip(text, start, IS_DIGIT)
    return start if end - start > _MOST_DIGITS or _IS_IN_REGISTER[text[end]] else end


# Labels and successors


def _scan_label(lines: MachineLines, scan: Scan, start: int) -> int:
    text = lines.text
    end = _block_number_end(text, start + 3)
    if end == start + 3:
        scan.stop(Fault.LABEL, start)
    number = _number(text, start + 3, end, 10)
    lines.add_operand(NO_TOKEN, number, start, end)
    lines.highest_block[scan.scope] = max(lines.highest_block[scan.scope], number)

    # llc prints a block's name without quotes, whatever it holds. So the colon that counts is one that ends the code.
    newline = line_end(text, end)
    first_colon = _colon_behind_attributes(text, end, newline)
    colon = first_colon
    if text[end] == ord(".") and not (text[colon] == ord(":") and _ends_code(text, skip(text, colon + 1, IS_BLANK))):
        colon = find(text, end, newline, ord(":"))
        while colon < newline and not _ends_code(text, skip(text, colon + 1, IS_BLANK)):
            colon = find(text, colon + 1, newline, ord(":"))
        colon = colon if colon < newline else first_colon
    if text[colon] != ord(":"):
        scan.stop(Fault.LABEL, start)
    return _close(lines, scan, Kind.LABEL, colon + 1)


def _colon_behind_attributes(text: array[int], position: int, newline: int) -> int:
    """Steps over a plain name and attributes in brackets, to where a label's colon then is."""
    position = skip(text, skip(text, position, IS_IN_NAME), IS_BLANK)
    if text[position] == ord("("):
        while position < newline and text[position] != ord(")"):
            if text[position] == ord('"'):
                position = find(text, position + 1, newline, ord('"'))
            position += 1
        position = skip(text, min(position + 1, newline), IS_BLANK)
    return position


def _scan_successors(lines: MachineLines, scan: Scan, position: int) -> int:
    """Each entry becomes two operands: the number of its block, and its weight."""
    text = lines.text
    position = _skip_space(text, scan, position)
    is_more = not _ends_code(text, position)
    while is_more:
        entry = position
        if not has_at(text, entry, b"%bb.") or _block_number_end(text, entry + 4) == entry + 4:
            scan.stop(Fault.SUCCESSOR, entry)
        end = _block_number_end(text, entry + 4)
        lines.add_operand(NO_TOKEN, _number(text, entry + 4, end, 10), entry, end)
        position = _skip_space(text, scan, skip(text, end, IS_IN_NAME))
        weight = 0
        if text[position] == ord("("):
            start = _skip_space(text, scan, position + 1)
            end = skip(text, start, IS_WORD)
            weight = _weight(text, start, end)
            position = _skip_space(text, scan, end)
            if weight < 0 or text[position] != ord(")"):
                scan.stop(Fault.SUCCESSOR, entry)
            position = _skip_space(text, scan, position + 1)
        lines.add_operand(NO_TOKEN, weight, entry, position)
        is_more = text[position] == ord(",")
        if is_more:
            position = _skip_space(text, scan, position + 1)
        elif not _ends_code(text, position):
            scan.stop(Fault.SUCCESSOR, entry)
    return _close(lines, scan, Kind.SUCCESSORS, position)


def _weight(text: array[int], start: int, end: int) -> int:
    """Negative unless the text is a number of 32 bits."""
    base = 16 if has_at(text, start, b"0x") or has_at(text, start, b"0X") else 10
    start += 2 if base == 16 else 0
    if not 0 < end - start <= 10:
        return -1
    for position in range(start, end):
        if DIGIT_VALUES[text[position]] >= base:
            return -1
    weight = _number(text, start, end, base)
    return weight if weight <= _HEAVIEST else -1


# Instructions


def _scan_instruction(lines: MachineLines, scan: Scan, start: int) -> int:
    text = lines.text
    position = start
    result_count = 0
    is_more = _starts_with_result(text, scan, start)
    while is_more:
        end = _separator(text, scan, position)
        if text[end] != ord(",") and text[end] != ord("="):
            scan.stop(Fault.NO_EQUALS, start)
        _add_operand(lines, scan, position, end, True)
        result_count += 1
        is_more = text[end] == ord(",")
        position = _skip_space(text, scan, end + 1)

    operands_end = _head_end(text, scan, position)
    lines.head_words.text.extend(text[position:operands_end])
    head = lines.head_words.intern()

    position = _skip_space(text, scan, operands_end)
    while not _ends_operands(text, position):
        end = _separator(text, scan, position)
        if text[end] == ord("="):
            scan.stop(Fault.NO_COMMA, end)
        operands_end = _add_operand(lines, scan, position, end, False)
        position = _skip_space(text, scan, end + 1) if text[end] == ord(",") else end

    position = _code_end(text, scan, position)
    if text[position] == ord("}"):
        scan.stop(Fault.CLOSING_BRACE, position)
    line = len(lines.kind)
    if text[position] == ord("{"):
        end = _close(lines, scan, Kind.BUNDLE_START, position + 1)
    else:
        end = _close(lines, scan, Kind.INSTRUCTION, trimmed_end(text, start, position))
    lines.head[line] = head
    lines.result_count[line] = result_count
    lines.operands_end[line] = operands_end - lines.start[line]
    return end


def _skip_flags(text: array[int], scan: Scan, position: int) -> int:
    """Steps over words in lower case that have more after them, such as `killed` and `target-flags(x86-plt)`."""
    while _IS_IN_FLAG[text[position]]:
        end = skip(text, position, _IS_IN_FLAG)
        if text[end] == ord("(") and has_at(text, position, b"target-flags"):
            end = min(find(text, end, line_end(text, end), ord(")")) + 1, scan.end - 1)
        elif not IS_BLANK[text[end]]:
            break
        position = _skip_space(text, scan, end)
    return position


def _starts_with_result(text: array[int], scan: Scan, position: int) -> bool:
    position = _skip_flags(text, scan, position)
    if text[position] == ord("_"):
        return not IS_WORD[text[position + 1]]
    return text[position] in b"$%" or IS_DIGIT[text[position]] != 0


def _head_end(text: array[int], scan: Scan, start: int) -> int:
    """The end of an instruction's flags and opcode."""
    position = start
    while _IS_IN_FLAG[text[position]]:
        end = skip(text, position, _IS_IN_FLAG)
        following = skip(text, end, IS_BLANK)
        if following == end or not IS_LETTER[text[following]]:
            break
        position = following
    end = skip(text, position, IS_WORD)
    is_delimited = IS_BLANK[text[end]] or _ends_operands(text, end) or has_at(text, end, b"/*")
    following = skip(text, end, IS_BLANK)
    is_key = text[following] == ord(":") and text[following + 1] != ord(":")
    if end == position or IS_DIGIT[text[position]] or not is_delimited or is_key:
        scan.stop(Fault.NO_OPCODE, start)
    return end


def _ends_operands(text: array[int], position: int) -> bool:
    byte = text[position]
    if byte == ord(":"):
        return text[position + 1] == ord(":")
    if not _STARTS_TRAILER[byte]:
        return byte in b"\n;{}"
    end = skip(text, position, _IS_IN_FLAG)
    return IS_BLANK[text[end]] != 0 and end - position > 3 and is_one_of(text, position, end, _TRAILERS)


def _add_operand(lines: MachineLines, scan: Scan, start: int, separator: int, is_result: bool) -> int:
    """Gives the operand's end."""
    text = lines.text
    word = lines.token_words.text
    end = trimmed_end(text, start, separator)
    code = 0
    rest = start
    percent = _skip_flags(text, scan, start)
    if text[percent] == ord("%"):
        name_end = skip(text, percent + 1, _IS_IN_REGISTER)
        if has_at(text, percent, b"%bb.") and _block_number_end(text, percent + 4) > percent + 4:
            number_end = _block_number_end(text, percent + 4)
            code = _number(text, percent + 4, number_end, 10)
            word.extend(text[start : percent + 4])
            word.append(ord("0"))
            rest = skip(text, number_end, IS_IN_NAME)
        elif _names_register(text, percent + 1, name_end):
            code = lines.code_of(scan.scope, percent + 1, name_end)
            if code < NAMED:
                lines.highest_register[scan.scope] = max(lines.highest_register[scan.scope], code)
            word.extend(text[start : percent + 1])
            word.append(ord("0"))
            rest = name_end
    word.extend(text[rest:end])
    if is_result:
        word.append(ord("="))
    lines.add_operand(lines.token_words.intern(), code, start, end)
    return end


def _names_register(text: array[int], start: int, end: int) -> bool:
    if IS_DIGIT[text[start]] or text[end] != ord("."):
        return end > start
    return end > start and not is_one_of(text, start, end, _NO_REGISTERS)


# The order of lines


def _check_order(lines: MachineLines, scan: Scan, first: int) -> None:
    """A block has its label, then its lists, and then its instructions, with each bundle closed."""
    has_label = has_instruction = False
    open_bundle = -1
    for line in range(first, len(lines.kind)):
        kind = lines.kind[line]
        if open_bundle >= 0 and kind in (Kind.LABEL, Kind.BUNDLE_START):
            break
        if kind == Kind.LABEL:
            has_label = True
            has_instruction = False
        elif kind != Kind.OTHER and not has_label:
            _refuse_line(lines, scan, Fault.NO_LABEL, line)
        elif kind == Kind.SUCCESSORS and has_instruction:
            _refuse_line(lines, scan, Fault.LATE_SUCCESSORS, line)
        elif kind == Kind.LIVE_INS and has_instruction:
            _refuse_line(lines, scan, Fault.LATE_LIVE_INS, line)
        elif kind == Kind.BUNDLE_END:
            if open_bundle < 0:
                _refuse_line(lines, scan, Fault.NO_BUNDLE, line)
            open_bundle = -1
        elif kind >= Kind.INSTRUCTION:
            has_instruction = True
            open_bundle = line if kind == Kind.BUNDLE_START else open_bundle
    if open_bundle >= 0:
        _refuse_line(lines, scan, Fault.OPEN_BUNDLE, open_bundle)


def _refuse_line(lines: MachineLines, scan: Scan, fault: int, line: int) -> None:
    scan.stop(fault, skip(lines.text, lines.start[line], IS_BLANK))


# Live-ins


@kernel
def scan_live_ins(lines: Lines, listing: array[int], words: Interner, owners: array[int], entries: array[int]) -> None:
    """Intern the entries of some `liveins:` lines. The owner of each is the position of its line among those."""
    text = lines.text
    for number in range(len(listing)):
        line = listing[number]
        code_end = trimmed_end(text, lines.start[line], lines.start[line] + lines.code_end[line])
        position = find(text, lines.start[line], code_end, ord(":"))
        while position + 1 < code_end:
            start = position + 1
            position = start
            while position < code_end and text[position] != ord(","):
                position = comment_end(text, position, code_end + 1) if has_at(text, position, b"/*") else position + 1
            words.text.extend(text[start:position])
            entries.append(words.intern())
            owners.append(number)
