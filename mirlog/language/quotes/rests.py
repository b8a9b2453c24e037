"""Marks the holes in a rule's templates that stand for several operands of MIR.

A pattern matches an instruction, a template describes a new one, and a hole is a variable in braces in either. A
pattern's `{Others:rest}` captures all the remaining operands, but the rule's author may write just `{Others}` in the
template.

When the rule is compiled, mir.py checks that each template has as many operands as its opcode takes. It sees only the
template, so it would count `{Others}` as one operand and could refuse a correct rule. The mark tells it that the number
is open.
"""

from collections.abc import Iterator
from typing import Any

from ...engine import Match, Quote, Rule
from ...ir import HOLE
from .formats import is_machine_pattern


def with_marked_rests(rule: Rule) -> Rule:
    """Turn `{Others}` into `{Others:rest}` in the templates, if a pattern of MIR in the rule captures it so."""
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
