"""Translates the POSIX regular expressions of FileCheck to Python's. A translation never matches a line break.

patterns.py needs this for `{{regex}}` and `[[NAME:regex]]`, when `mirlog test` has to do without LLVM's FileCheck.
"""

import re
import string

from .verdicts import Unsupported

_TOKEN = re.compile(
    r"""
      (?P<repeat>  [*+?] | \{ (?P<least>\d{1,2}) (?:,(?P<most>\d{0,2}))? \} )
    | (?P<set>     \[ (?P<negated>\^)?+ (?P<members>(?> \[:\w+:\] | [^\[\]] )+) \] )
    | (?P<literal> \\[^A-Za-z0-9] | [^\\\[{^$.|()] )
    | (?P<other>   . )
    """,
    re.VERBOSE | re.ASCII,
)
_MEMBER = re.compile(r"\[:(?P<name>\w+):\]|(?P<low>[^-])-(?P<high>[^-\[])|(?P<single>[^-]|^-(?!-)|-$)|.")
_CLASSES = {
    "alnum": string.ascii_letters + string.digits,
    "alpha": string.ascii_letters,
    "blank": " \t",
    "digit": string.digits,
    "lower": string.ascii_lowercase,
    "space": string.whitespace,
    "upper": string.ascii_uppercase,
    "xdigit": string.hexdigits,
}


def translate(regex: str, line: int, end_of_line: str = "$") -> str:
    """`end_of_line` is what a `$` becomes."""
    refusal = Unsupported(line, f"the regular expression '{regex}'")
    parts: list[str] = []
    depth, is_empty, can_repeat = 0, True, False
    for token in _TOKEN.finditer(regex):
        text = token[0]
        if token["repeat"] and can_repeat and (not token["most"] or int(token["least"]) <= int(token["most"])):
            parts.append(text)
        elif token["set"] and (members := _set(token["members"], is_negated=bool(token["negated"]))):
            parts.append(members)
        elif token["literal"]:
            parts.append(re.escape(text[-1]))
        elif text == "(":
            parts.append("(?:")
            depth += 1
        elif text == ")" and depth and not is_empty:
            parts.append(")")
            depth -= 1
        elif text in (".", "^") or (text == "|" and not is_empty):
            parts.append(text)
        elif text == "$":
            parts.append(end_of_line)
        else:
            raise refusal
        is_empty = text in ("(", "|")
        can_repeat = not (is_empty or token["repeat"] or text in ("^", "$"))
    if depth or is_empty:
        raise refusal
    return "".join(parts)


def _set(members: str, is_negated: bool) -> str | None:
    """What stands between brackets, where a backslash is a character like any other."""
    characters = ""
    for member in _MEMBER.finditer(members):
        if member["name"] in _CLASSES:
            characters += _CLASSES[member["name"]]
        elif member["low"] and member["low"] <= member["high"] and member[0].isascii():
            characters += "".join(map(chr, range(ord(member["low"]), ord(member["high"]) + 1)))
        elif member["single"]:
            characters += member["single"]
        else:
            return None
    if is_negated:
        return rf"[^\n{re.escape(characters)}]"
    return None if "\n" in characters else f"[{re.escape(characters)}]"
