"""Builds the relations about the globals of LLVM IR: functions, variables, aliases and ifuncs, and what refers to them.

Each function that registry.py registers builds the relation of its name, which is a table that rules query.
rules/ir/globals.dl says what their columns mean. Rules may run on several modules at once, so a global is identified by
its symbol together with its module's name.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from .. import ll
from .registry import Inputs, Rows, by_rows, shared
from .shapes import constant_tokens, module_names, procedures

if TYPE_CHECKING:
    from ..ll.globals import Global
    from ..ll.scope import Scope


class _GlobalEntry(NamedTuple):
    id: str
    parsed: Global
    scope: Scope


def _identity(inputs: Inputs, scope: Scope, symbol: str) -> str:
    return ll.identity(symbol, module_names(inputs)[scope])


@shared
def _globals(inputs: Inputs) -> list[_GlobalEntry]:
    return [
        _GlobalEntry(_identity(inputs, scope, each.symbol), each, scope)
        for scope in module_names(inputs)
        for each in scope.globals
    ]


@by_rows
def global_value(inputs: Inputs) -> Rows:
    return ((id, each.name, each.kind, each.linkage) for id, each, _ in _globals(inputs))


@by_rows
def global_file(inputs: Inputs) -> Rows:
    return ((id, module_names(inputs)[scope]) for id, _, scope in _globals(inputs))


@by_rows
def is_declaration(inputs: Inputs) -> Rows:
    return ((id,) for id, each, _ in _globals(inputs) if each.is_declaration)


@by_rows
def global_type(inputs: Inputs) -> Rows:
    return ((id, each.type) for id, each, _ in _globals(inputs))


@by_rows
def global_attribute(inputs: Inputs) -> Rows:
    for id, each, scope in _globals(inputs):
        yield from ((id, *pair) for pair in scope.expanded(each.attributes).items())


@by_rows
def comdat(inputs: Inputs) -> Rows:
    return ((id, each.comdat) for id, each, _ in _globals(inputs) if each.comdat is not None)


@by_rows
def initializer(inputs: Inputs) -> Rows:
    return ((id, each.value) for id, each, _ in _globals(inputs) if each.value)


@by_rows
def initializer_refers_to(inputs: Inputs) -> Rows:
    for id, each, scope in _globals(inputs):
        yield from ((id, _identity(inputs, scope, symbol)) for symbol in each.references)


@by_rows
def function_global(inputs: Inputs) -> Rows:
    return ((number, _identity(inputs, each.outside, each.symbol)) for number, each in procedures(inputs))


def _token_mentions(inputs: Inputs) -> Iterator[tuple[int, str, bool]]:
    """Each token with a global that it names, and whether it is nothing but that name."""
    for number, token, scope in constant_tokens(inputs):
        for symbol in ll.mentioned_globals(token.text):
            yield number, _identity(inputs, scope, symbol), token.text[0] == "@"


@by_rows
def token_global(inputs: Inputs) -> Rows:
    return ((token, id) for token, id, is_whole in _token_mentions(inputs) if is_whole)


@by_rows
def token_refers_to(inputs: Inputs) -> Rows:
    return ((token, id) for token, id, _ in _token_mentions(inputs))
