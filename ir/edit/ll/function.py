"""Applies one round's actions to a function of LLVM IR."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import cast

from ...errors import Malformed
from ...ll.body import check_codes
from ...ll.model import Procedure, Statement
from ...locate import Locator
from ...model import Function
from ..actions import Batch, Blame
from ..contents import on_phis, sorted_out
from .contents import IRContents
from .graph import Graph
from .names import IRNames


def edit(locator: Locator, number: int, batches: list[Batch], blame: Blame) -> Function:
    function, by_name = cast(Procedure, locator.facts.functions[number]), sorted_out(batches)
    for request in by_name["set_field"]:
        blame(*request)
        raise Malformed("this action is for MIR")
    names = IRNames(locator, number, batches)
    graph, content = Graph(function, names, blame), IRContents(locator, function, names, blame)
    content.plan(by_name["contents"])
    graph.create_blocks(by_name["create_block"] + by_name["split_edge"])
    splits = {action.args[0]: names.block(action.args[1]) for _, action in by_name["split_block"]}
    graph.split(content.apply(graph.draft, splits))
    content.fill_ends(graph.draft, graph.last_part)
    graph.edit_phis(*on_phis(batches))
    graph.apply(by_name["graph"] + by_name["split_edge"])
    blocks = graph.blocks()
    if blocks == function.blocks:
        return function
    declarations = dict(_declarations(cast(list[Statement], content.added))) | dict(function.declarations)
    defined = [each.name(each.codes[0]) for each in content.added if each.defs]
    value_names = check_codes(function.place(), names.made + defined, function.value_names)
    edited = dataclasses.replace(function, body=None, blocks=blocks, declarations=declarations, value_names=value_names)
    edited.is_in_order &= content.keeps_order
    return edited


def _declarations(added: Iterable[Statement]) -> Iterator[tuple[str, str]]:
    """The declaration that each call implies, by its callee."""
    for call in (each for each in added if each.opcode in ("call", "invoke")):
        parsed, callee = call.shape.parsed, call.operand(call.defs).text
        if callee.startswith("@"):
            operands = parsed.operands[parsed.defs + 1 : parsed.arguments_end]
            types = parsed.parameters or ", ".join("metadata" if each.is_debug() else each.type for each in operands)
            yield callee, f"declare {parsed.stated} {callee}({types})"
