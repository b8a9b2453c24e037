"""What stands in a module of LLVM IR outside its functions."""

import functools
import re
from collections.abc import Mapping

from .. import definitions
from .types import Members


class Scope:
    """Each kind of thing is looked for only when asked for.

    `addressed` has the functions of which a `blockaddress` names a block by its number.
    """

    def __init__(self, text: str, addressed: set[str]) -> None:
        self.text, self.addressed = text, addressed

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
        """With what each `#N` stands for in its place."""
        parts = (self.groups.get(name, {}) if name[:1] == "#" else {name: value} for name, value in attributes.items())
        return {name: value for part in parts for name, value in part.items()}

    @functools.cached_property
    def callees(self) -> dict[str, Mapping[str, str]]:
        """The attributes of each function that is declared or defined."""
        return {name: each.attributes for name, each in definitions.definitions(self.text, "de(?:fine|clare)").items()}
