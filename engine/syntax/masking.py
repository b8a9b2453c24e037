"""Hides from the C preprocessor the characters that mean something to it, but are only text in a rule file.

Rule files may use `#include` and macros, and may quote IR between backquotes. A line of that IR which starts with
`#dbg_value`, for example, must not be taken for a directive. So preprocess.py has each such character replaced by a
lone surrogate, which no UTF-8 file holds, and put back afterwards.
"""

import re

_PARTS = re.compile(r'"(?:\\.|[^"\\])*"|(?P<quote>`[^`]*`)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_DIRECTIVE = r"[ \t]*(?:include|define|undef|if|ifdef|ifndef|elif|else|endif|error|warning|line|pragma)\b"
_QUOTED_DIRECTIVE = re.compile(rf"^[ \t]*#{_DIRECTIVE}.*", re.MULTILINE)

_TRIGRAPH = re.compile(r"\?(?=\?[=/'()!<>-])")
# pcpp would end a line at each of these.
_LINE_BREAKS = "\v\f\x1c\x1d\x1e\x85\u2028\u2029"
_IN_TEXT = re.compile(f"[{_LINE_BREAKS}]")
# Macros do expand between backquotes, but IR has no C comments, and `#dbg_value` is no directive.
_IN_QUOTE = re.compile(rf"/(?=[/*])|'|^[ \t]*#(?!{_DIRECTIVE})", re.MULTILINE)

_HIDDEN = "?/'#" + _LINE_BREAKS
_MASKS = {ord(character): 0xD800 + number for number, character in enumerate(_HIDDEN)}
_ORIGINALS = {mask: character for character, mask in _MASKS.items()}


def mask(text: str) -> str:
    def mask_part(part: re.Match[str]) -> str:
        masked = _hide(_IN_TEXT, part[0])
        return _hide(_IN_QUOTE, masked) if part["quote"] else masked

    return _hide(_TRIGRAPH, _PARTS.sub(mask_part, text))


def unmask(text: str) -> str:
    return text if text.isascii() else text.translate(_ORIGINALS)


def only_code(text: str) -> str:
    """The text without its strings and comments, and with only the directives of what is between backquotes."""

    def blank(part: re.Match[str]) -> str:
        return " ".join(_QUOTED_DIRECTIVE.findall(part[0])) + " " if part["quote"] else " "

    return _PARTS.sub(blank, text)


def _hide(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: found[0].translate(_MASKS), text)
