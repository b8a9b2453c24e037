"""Holds the part of a module of LLVM IR that is outside the bodies of its functions.

That is its globals, declarations, named types, attribute groups and metadata, which instructions refer to by name or
number. It is kept as text, and each kind is parsed only when something asks for it.
"""

import functools
import re
from collections.abc import Mapping

from ...engine import Error, Span
from .. import definitions
from ..errors import Malformed
from ..options import Options
from .globals import Global, parse_global
from .statements import Statement, statements
from .types import Members


class Scope:
    """The globals, types, attribute groups and metadata of a module. Each kind is parsed when first asked for.

    `addressed` has the functions of which a `blockaddress` names a block by its number.
    """

    def __init__(self, text: str, addressed: set[str], file: str, options: Options) -> None:
        self.text = text
        self.addressed = addressed
        self.file = file
        self.options = options

    def extended(self, text: str) -> "Scope":
        """A new scope that also has the statements in `text`."""
        return Scope(f"{self.text}\n{text}\n", self.addressed, self.file, self.options)

    @functools.cached_property
    def statements(self) -> list[Statement]:
        return list(statements(self.text))

    @functools.cached_property
    def globals(self) -> list[Global]:
        own = (each for each in self.statements if each.first[0] == "@" or each.first in ("define", "declare"))
        return [self._global(self.text[each.start : each.end]) for each in own]

    def _global(self, text: str) -> Global:
        try:
            return parse_global(text)
        except Malformed as error:
            raise Error.at(Span(self.file), f"mirlog cannot read '{text[:60]}': {error.message}") from None

    @functools.cached_property
    def has_variables(self) -> bool:
        return "!DILocalVariable" in self.text

    @functools.cached_property
    def members(self) -> Members:
        return Members(self.text)

    @functools.cached_property
    def _tuples(self) -> dict[str, str]:
        return dict(re.findall(r'\n[ \t]*(!\d+)\s*=\s*(?:distinct\s*)?(!\s*\{(?>[^"}]++|"[^"]*+")*+\})', self.text))

    def items(self, node: str) -> list[str]:
        """The operands of a metadata tuple, without their types and quotes."""
        text = node if node.startswith("!{") else self._tuples.get(node, "!{}")
        found = re.findall(r'\s*(?:!"([^"]*)"|(?:[^,"]* )?([^,"\s]+))\s*(?:,|\Z)', text[text.find("{") + 1 : -1])
        return [string or other for string, other in found]

    @functools.cached_property
    def groups(self) -> dict[str, dict[str, str]]:
        return definitions.groups(self.text)

    def expanded(self, attributes: Mapping[str, str]) -> dict[str, str]:
        """The attributes, with each group `#N` replaced by its members."""
        parts = (self.groups.get(name, {}) if name[:1] == "#" else {name: value} for name, value in attributes.items())
        return {name: value for part in parts for name, value in part.items()}

    @functools.cached_property
    def callees(self) -> dict[str, Mapping[str, str]]:
        """The attributes of each function that is declared or defined."""
        return {name: each.attributes for name, each in definitions.definitions(self.text, "de(?:fine|clare)").items()}
