"""Gives each rule the label by which messages and options refer to it: its name, or else its `file:line`."""

import os
from collections.abc import Sequence

from ..engine import Misuse, Schema, Span, suggestion
from ..rules import LIBRARY


def rule_place(span: Span) -> str:
    """A shipped file is named from the top of the library."""
    return f"{span.file.removeprefix(f'{LIBRARY}{os.sep}')}:{span.line}"


def rule_label(name: str, span: Span) -> str:
    return name or rule_place(span)


def require_rule(label: str, schemas: Sequence[Schema], option: str) -> None:
    if not any(schema.rules_called(label) for schema in schemas):
        names = sorted({name for schema in schemas for name in schema.rules.values() if name})
        hint = suggestion(label, names) or f"; give {' or '.join([*names, 'the FILE:LINE at which a rule starts'])}"
        raise Misuse.of(option, f"there is no rule '{label}'{hint}")
