"""Finds the target triple, and each function's calling convention and attributes, in the text of LLVM IR.

These decide which CPU a function is for, and rules can ask about them. Regular expressions find them without parsing
the module, which also serves for the LLVM IR that is embedded in a MIR file.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

_TRIPLE = re.compile(r'target\s+triple\s*=\s*"([^"]*)')
_SIGNATURE = r'\s(?P<keywords>[^@\n]*)@(?P<name>"[^"\n]*"|[-\w$.]+)\s*\((?P<rest>.*)'
_GROUP = re.compile(r'attributes\s+(#\d+)\s*=\s*\{((?>[^"}]++|"[^"]*+")*+)\}')
_AFTER_PARAMETERS = re.compile(r'"[^"]*"|[()]')
_ATTRIBUTE = re.compile(r'"([^"]*)"(?:="([^"]*)")?|(#\d+)|(?<![!@\w.])([a-z_]+)(?:\(([^()]*)\))?')
_CONVENTION = re.compile(r"\b(?:amdgpu_\w+|aarch64_\w+|ptx_\w+|spir_\w+|\w+cc|cc\s*\d+)(?=\s)")


class FunctionDefinition(NamedTuple):
    """What LLVM IR says about a function."""

    calling_convention: str = ""
    attributes: Mapping[str, str] = {}


def triple(module: str) -> str:
    return next((found[1] for found in _statements(_TRIPLE, module)), "")


def unquote(name: str) -> str:
    if not name.startswith('"'):
        return name
    raw = re.sub(rb"\\([0-9a-fA-F]{2}|\\)", _unescape, name[1:-1].encode(errors="surrogateescape"))
    return raw.decode(errors="surrogateescape")


def _unescape(escape: re.Match[bytes]) -> bytes:
    return b"\\" if escape[1] == b"\\" else bytes.fromhex(escape[1].decode())


def _statements(pattern: re.Pattern[str], module: str) -> Iterator[re.Match[str]]:
    """The matches that start their line, and so are in no comment or string."""
    found = pattern.finditer(module)
    return (match for match in found if not module[module.rfind("\n", 0, match.start()) + 1 : match.start()].strip())


def groups(module: str) -> dict[str, dict[str, str]]:
    return {group[1]: _attributes(group[2], {}) for group in _statements(_GROUP, module)}


def convention(words: str) -> str:
    found = _CONVENTION.search(words + " ")
    return found[0] if found else ""


def definitions(module: str, keyword: str = "define") -> dict[str, FunctionDefinition]:
    known = groups(module)
    defined = {}
    for found in _statements(re.compile(keyword + _SIGNATURE), module):
        attributes = _attributes(_after_parameters(found["rest"]), known)
        defined[unquote(found["name"])] = FunctionDefinition(convention(found["keywords"]), attributes)
    return defined


def _after_parameters(text: str) -> str:
    depth = 1
    for token in _AFTER_PARAMETERS.finditer(text):
        if token[0] == "(":
            depth += 1
        elif token[0] == ")":
            depth -= 1
        if not depth:
            return text[token.end() :].partition("{")[0]
    return ""


def _attributes(text: str, groups: dict[str, dict[str, str]]) -> dict[str, str]:
    attributes: dict[str, str] = {}
    for key, value, group, word, argument in _ATTRIBUTE.findall(text):
        attributes.update(groups.get(group, {}) if group else {key or word: value or argument})
    return attributes
