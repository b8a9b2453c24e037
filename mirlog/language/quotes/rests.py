"""Marks the holes in a rule's templates that stand for several operands of MIR, so that they do not count as one.

A hole is a variable in braces. A pattern's `{Others:rest}` captures all the remaining operands, but a template may call
it just `{Others}`.
"""

from collections.abc import Iterator
from typing import Any

from ...engine import Match, Quote, Rule
from ...ir import HOLE
from .formats import is_machine_pattern


def with_marked_rests(rule: Rule) -> Rule:
    """`{Others}` becomes `{Others:rest}`, so that it does not count as one operand."""
    patterns = [text for text in _patterns(rule.body) if "rest" in text and is_machine_pattern(text)]
    names = {name for text in patterns for name, sort in HOLE.findall(text) if sort == "rest"}
    return _marked(rule, names) if names else rule


def _patterns(node: object) -> Iterator[str]:
    if isinstance(node, Match):
        yield node.pattern.text
    elif isinstance(node, tuple):
        yield from (text for part in node for text in _patterns(part))


def _marked(node: Any, names: set[str]) -> Any:
    if isinstance(node, Quote):
        return node._replace(
            text=HOLE.sub(lambda hole: f"{{{hole[1]}:rest}}" if hole[1] in names else hole[0], node.text)
        )
    if not isinstance(node, tuple) or isinstance(node, Match):
        return node
    parts = [_marked(part, names) for part in node]
    return tuple(parts) if type(node) is tuple else type(node)(*parts)
