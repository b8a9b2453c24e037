"""Small routines that step over the bytes of a text, for the scanners of MIR and LLVM IR and other `@kernel` functions.

Those are compiled to native code, and cannot use Python's strings or regular expressions. The text ends in a newline,
so a loop needs no other bound.
"""

from __future__ import annotations

import string
from array import array


def table_of(characters: str) -> bytes:
    """For each byte, whether it is one of some characters."""
    return bytes(chr(byte) in characters for byte in range(256))


IS_BLANK = table_of(" \t\r\v\f")
IS_DIGIT = table_of(string.digits)
IS_LETTER = table_of(string.ascii_letters)
IS_WORD = table_of(string.ascii_letters + string.digits + "_")
IS_IN_NAME = table_of(string.ascii_letters + string.digits + "_-$.")

NOT_A_DIGIT = 16
DIGIT_VALUES = bytes(int(chr(byte), 16) if chr(byte) in string.hexdigits else NOT_A_DIGIT for byte in range(256))

UNCLOSED = -1


def skip(text: array[int], position: int, table: bytes) -> int:
    """The next position whose byte a table lacks."""
    while table[text[position]]:
        position += 1
    return position


def find(text: array[int], position: int, end: int, byte: int) -> int:
    """The next position of a byte, or else the end."""
    while position < end and text[position] != byte:
        position += 1
    return position


def line_end(text: array[int], position: int) -> int:
    """The next position of a newline."""
    return position if text[position] == ord("\n") else text.index(ord("\n"), position)


def has_at(text: array[int], position: int, word: bytes) -> bool:
    offset = 0
    while offset < len(word) and text[position + offset] == word[offset]:
        offset += 1
    return offset == len(word)


def is_one_of(text: array[int], start: int, end: int, words: bytes) -> bool:
    """Whether some text is among the words, each of which is followed by a space."""
    matched = 0
    for position in range(len(words)):
        if words[position] == ord(" "):
            if matched == end - start:
                return True
            matched = 0
        elif matched >= 0 and text[start + matched] == words[position]:
            matched += 1
        else:
            matched = -1
    return False


def comment_end(text: array[int], position: int, end: int) -> int:
    """The position after the `/* */` comment that starts at a position, or `UNCLOSED`."""
    for star in range(position + 2, end - 1):
        if text[star] == ord("*") and text[star + 1] == ord("/"):
            return star + 2
    return UNCLOSED


def trimmed_end(text: array[int], start: int, end: int) -> int:
    """The end of some text, without the blanks there."""
    while end > start and IS_BLANK[text[end - 1]]:
        end -= 1
    return end


def count_newlines(text: array[int], start: int, end: int) -> int:
    count = 0
    for position in range(start, end):
        if text[position] == ord("\n"):
            count += 1
    return count
