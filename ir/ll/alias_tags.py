"""Turns a `!tbaa` tag, of type-based alias analysis, into a text that does not depend on the numbers of metadata nodes.

One tag may be `!5` in one module and `!9` in another. Rules get the text from the table `alias_tag`, which
rules/validate uses when it compares the memory accesses of a function before and after a transformation.
"""

from __future__ import annotations

import functools
import zlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .scope import Scope


@functools.lru_cache(1024)
def tag_path(scope: Scope, tag: str) -> str:
    """The types from the root down to the tag's base type, each with the offset of the access in it.

    Two accesses may overlap if the path of one starts with that of the other. The path is "" for a tag that says more,
    such as that the memory is constant, and for one in another format.
    """
    items = scope.items(tag)
    if len(items) != 3 or not items[2].isdecimal():
        return ""
    node, offset = items[0], int(items[2])
    steps: dict[str, str] = {}
    while node not in steps:
        name, *members = scope.items(node) or ["!"]
        types, starts = members[::2], members[1::2] or ["0"]
        if name.startswith("!") or not all(map(str.isdecimal, starts)):
            return ""
        # Structures may have no name, so their members tell them apart.
        outline = repr([name, starts, [scope.items(each)[:1] for each in types]])
        steps[node] = f"{zlib.crc32(outline.encode()):x}+{offset}/"
        reached = [(each, int(start)) for each, start in zip(types, starts, strict=False) if int(start) <= offset]
        if not reached:
            return "".join(reversed(steps.values()))
        node, start = reached[-1]
        offset -= start
    return ""
