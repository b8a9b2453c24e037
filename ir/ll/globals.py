"""Parses what a module defines or declares with an `@`: functions, variables, aliases and ifuncs.

scope.py calls this for the statements outside the bodies of a module's functions. Each gives a `Global`, with its
linkage, type, initializer and attributes, from which ir/relations/globals.py makes the tables that rules query.
"""

import re
from typing import NamedTuple

from ..definitions import unquote
from ..errors import Malformed
from .cursor import SPACE, Cursor
from .headers import Header, parse_header
from .statements import NAME, Statement, mentioned_globals
from .tokens import canonical

LINKAGES = """external private internal available_externally linkonce linkonce_odr weak weak_odr common appending
    extern_weak""".split()  # noqa: SIM905
KINDS = ("function", "variable", "alias", "ifunc")

_KIND_OF_KEYWORD = {"global": "variable", "constant": "variable", "alias": "alias", "ifunc": "ifunc"}
_WITH_STRING = ("section", "partition", "code_model")
_IDENTITY = re.compile(f"@{NAME}")
_FUNCTION_NAME = re.compile(rf'(?>{SPACE}(?:"[^"]*+"|[^@]))*+{SPACE}(@{NAME})', re.DOTALL)


class Global(NamedTuple):
    """`symbol` is its name as operands spell it. `value` is an initializer, or what an alias stands for."""

    symbol: str
    kind: str
    linkage: str
    is_declaration: bool
    type: str
    value: str
    attributes: dict[str, str]
    references: list[str]

    @property
    def name(self) -> str:
        return unquote(self.symbol[1:])

    @property
    def comdat(self) -> str | None:
        """A bare `comdat` is the one that has the global's own name."""
        stated = self.attributes.get("comdat")
        if stated is None:
            return None
        return unquote(stated[1:]) if stated else self.name


def identity(symbol: str, file: str) -> str:
    """The value by which rules know a global. It includes the file, as two files may use one name."""
    return f"{symbol} in {file}"


def symbol_of(identity: str) -> str:
    if not (found := _IDENTITY.match(identity)):
        raise Malformed(f"'{identity}' is no global")
    return found[0]


def defined_symbol(statement: Statement, text: str) -> str | None:
    """The symbol of the global that a statement defines or declares, or None for any other statement."""
    if statement.first[0] == "@":
        return canonical(statement.first)
    found = statement.first in ("define", "declare") and _FUNCTION_NAME.match(text, statement.start, statement.end)
    return canonical(found[1]) if found else None


def parse_global(text: str) -> Global:
    """The text is one statement. For a function it ends with the `{` of the body."""
    if text[0] == "@":
        return _variable(text)
    return _function(parse_header(Cursor(text)), text)


def _function(header: Header, text: str) -> Global:
    types = [parameter.type for parameter in header.parameters]
    if header.is_variadic:
        types.append("...")
    linkage, keywords = _without_linkage(header.keywords)
    others = (value for name, value in header.attributes.items() if name in ("prefix", "prologue", "personality"))
    return Global(
        symbol=header.symbol,
        kind="function",
        linkage=linkage,
        is_declaration=text.startswith("declare"),
        type=f"{header.return_type} ({', '.join(types)})",
        value="",
        attributes=keywords | header.attributes,
        references=mentioned_globals(" ".join(others)),
    )


def _variable(text: str) -> Global:
    cursor = Cursor(text)
    symbol = canonical(cursor.take())
    cursor.expect("=")
    stated = cursor.attributes(unless=_KIND_OF_KEYWORD)
    linkage, attributes = _without_linkage(stated)
    if cursor.word not in _KIND_OF_KEYWORD:
        raise cursor.expected("'global', 'constant', 'alias' or 'ifunc'")
    keyword = cursor.take()
    kind = _KIND_OF_KEYWORD[keyword]
    type = cursor.whole_type()
    if keyword == "constant":
        attributes["constant"] = ""
    if kind != "variable":
        cursor.expect(",")
        if cursor.at_type():
            cursor.type()
    is_declaration = kind == "variable" and ("external" in stated or "extern_weak" in stated)
    value = ""
    if not is_declaration:
        start = cursor.start
        cursor.value()
        value = text[start : cursor.end]
    attributes |= _trailing_attributes(cursor)
    return Global(symbol, kind, linkage, is_declaration, type, value, attributes, mentioned_globals(value))


def _without_linkage(keywords: dict[str, str]) -> tuple[str, dict[str, str]]:
    linkage = next((word for word in keywords if word in LINKAGES), "external")
    return linkage, {word: argument for word, argument in keywords.items() if word != linkage}


def _trailing_attributes(cursor: Cursor) -> dict[str, str]:
    attributes = {}
    while cursor.word:
        if cursor.word.startswith("!"):
            cursor.take()
            cursor.value()
        elif cursor.at_keyword():
            word, argument = cursor.attribute()
            attributes[word] = unquote(cursor.take()) if word in _WITH_STRING else argument
        else:
            cursor.expect(",")
    return attributes
