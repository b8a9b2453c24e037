"""Translates the regular expressions of the built-in condition `match` into Python's.

Rules write them as Soufflé does, in ECMAScript's syntax with POSIX classes. Python's `re` reads a few parts of that
differently, such as `.`, `$` and `[[:digit:]]`.
"""

import functools
import re

_REGEX_PARTS = re.compile(r"\\.|\[(?:\\.|\[:\w+:\]|[^\]])*\]|\{(?!\d+(?:,\d*)?\})|[.$]")
_IN_PYTHON = {".": r"[^\n\r]", "$": r"\Z", "[]": r"(?!)", "[^]": r"[\s\S]"}
"""The parts of an ECMAScript expression that mean something else to Python."""
POSIX_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\s",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
    "d": "0-9",
    "s": r"\s",
    "w": r"\w",
}


@functools.lru_cache(1024)
def regex(pattern: str) -> re.Pattern[str]:
    """Soufflé's expressions are ECMAScript's with POSIX classes, and a brace in them always starts a count."""

    def translate(part: re.Match[str]) -> str:
        if part[0] == "{":
            raise re.error("bad count")
        if part[0] in _IN_PYTHON:
            return _IN_PYTHON[part[0]]
        return re.sub(r"\[:(\w+):\]", lambda name: POSIX_CLASSES.get(name[1], name[0]), part[0])

    return re.compile(_REGEX_PARTS.sub(translate, pattern), re.ASCII)
