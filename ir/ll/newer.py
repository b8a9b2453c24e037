"""Recognises LLVM IR that is newer than LLVM 22, and spells it so that LLVM 22 can check the rest of it.

mirlog checks IR with an embedded LLVM 22, which rejects later syntax, such as the constant `+inf` or the type `b8`.
verdicts.py asks `is_newer` to tell such a module from one that is malformed. `respelt` replaces floating-point
constants and `denormal_fpenv` with stand-ins. That text is only checked, and is never written out.
"""

import re

NEWER_FLOAT = (
    r"(?:[-+](?:inf|qnan|s?nan\(0x[0-9a-fA-F]+\))|f0x[0-9a-fA-F]+|[-+]?0x[0-9a-fA-F]+\.[0-9a-fA-F]*[pP][-+]?\d+)"
)
"""An infinity, a NaN with its payload, the bits of a number, or a hexadecimal fraction."""

_PRINTED_DECIMAL = r"[-+]?\d\.\d{6,}e[-+]\d+"
"""LLVM 22 takes this only if it is exact in its type. Later versions round it."""
_FLOAT_ENVIRONMENT = r"denormal_fpenv\([^()]*\)"
_BYTE_SYNTAX = r"b\d+|bitinsert|bitextract"


def _words(pattern: str) -> re.Pattern[str]:
    """Matches whole words as the group `word`. Strings and comments match too, so that nothing inside them does."""
    return re.compile(rf'"[^"]*"|;[^\n]*|(?<![-\w$.%@!#])(?P<word>{pattern})(?![-\w$.:])', re.ASCII)


_NEWER_WORDS = _words(f"{NEWER_FLOAT}|{_FLOAT_ENVIRONMENT}|{_BYTE_SYNTAX}")
_RESPELT_WORDS = _words(f"{NEWER_FLOAT}|{_FLOAT_ENVIRONMENT}|{_PRINTED_DECIMAL}")
_NEWER_PRODUCER = re.compile(
    r'target\s+triple\s*=\s*"amdgpu|!"[^"\n]*(?:clang|flang|LLVM) version (?:2[3-9]|[3-9]\d)\.'
)

_STOPS_AT = {
    "unterminated attribute group": re.compile(r"[a-z].*\}"),
    "invalid field": re.compile(r"\w+:"),
    "floating point constant": re.compile(_PRINTED_DECIMAL),
}
"""How LLVM 22 complains of a new attribute, a new metadata field and a rounded number, and the text at that place."""


def is_newer(text: str, complaint: str = "", rest_of_line: str = "") -> bool:
    """Whether a module shows signs of a later LLVM. LLVM 22's parser may have a complaint about the rest of a line."""
    for start, culprit in _STOPS_AT.items():
        if complaint.startswith(start) and culprit.match(rest_of_line):
            return True
    return bool(_NEWER_PRODUCER.search(text)) or any(found["word"] for found in _NEWER_WORDS.finditer(text))


def respelt(text: str) -> str:
    """The module, line for line, with stand-ins for its floating-point constants and environments."""

    def stand_in(found: re.Match[str]) -> str:
        if not found["word"]:
            return found[0]
        return '"denormal_fpenv"' if found["word"].startswith("denormal") else "undef"

    return _RESPELT_WORDS.sub(stand_in, text)
