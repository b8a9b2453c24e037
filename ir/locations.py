"""Finds the file, line and column of the source program that a `DILocation` stands for.

Rules get them from the relation `source_location`, and a check's report on an instruction ends with them. The nodes
are found in the text of the module's metadata, which a file of MIR has in its embedded LLVM IR.
"""

import functools
import re
from typing import NamedTuple

from .definitions import unquote
from .tokens import Cache

ANNOTATIONS = {"ll": "dbg", "mir": "debug-location"}
"""The name under which an instruction has its location, in each form of IR."""

# This matches a node's list of fields in brackets, which may hold strings and one more level of brackets.
_FIELDS = r'\((?>[^"()]++|"[^"]*+"|\((?>[^"()]++|"[^"]*+")*+\))*+\)'
_NODE = re.compile(
    rf"(![0-9]+)\s*=\s*(?:distinct\s+)?!DI(?:Location|Subprogram|LexicalBlock|LexicalBlockFile|File)({_FIELDS})"
)
_FIELD = re.compile(rf'(\w+):\s*("[^"]*"|(?:distinct\s+)?!\w+{_FIELDS}|[^\s,()]+)')


class SourceLocation(NamedTuple):
    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.column else f"{self.file}:{self.line}"


class Locations:
    """The source locations of one module, from the text of its metadata. Nothing is parsed until it is asked for."""

    def __init__(self, text: str = "") -> None:
        self._text = text

    def __bool__(self) -> bool:
        return "!DISubprogram" in self._text

    @functools.cached_property
    def _nodes(self) -> dict[str, str]:
        return dict(_NODE.findall(self._text))

    @functools.cached_property
    def _files(self) -> Cache[str, str]:
        return Cache(self._file_of)

    def _fields(self, node: str) -> dict[str, str]:
        """Give a node's fields by name. The node is a reference such as `!7`, or is written in place."""
        return dict(_FIELD.findall(self._nodes.get(node, node)))

    def _file_of(self, scope: str) -> str:
        file = self._fields(self._fields(scope).get("file", ""))
        return unquote(file.get("filename", ""))

    def find(self, node: str) -> SourceLocation | None:
        """The location of a `DILocation` node. None for line 0, which marks code that belongs to no line."""
        fields = self._fields(node)
        line, column = (fields.get(name, "0") for name in ("line", "column"))
        if not (line.isdecimal() and column.isdecimal() and int(line)):
            return None
        return SourceLocation(self._files[fields.get("scope", "")], int(line), int(column))
