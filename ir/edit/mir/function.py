"""Applies one round's actions to a function of MIR."""

import dataclasses
from collections.abc import Iterable

from ...errors import Malformed
from ...locate import Locator
from ...mir import header
from ...model import Block, Function, Instruction, Shape, Surroundings
from ...shapes import Cache
from ..actions import Batch, Blame, Request, sort_key
from ..contents import on_phis, sorted_out
from .contents import MIRContents
from .graph import Graph
from .names import MIRNames
from .templates import Templates


def edit(locator: Locator, number: int, batches: list[Batch], blame: Blame) -> Function:
    function = locator.facts.functions[number]
    by_name = sorted_out(batches)
    names = MIRNames(locator, number, batches)
    graph, content = Graph(function, names, blame), MIRContents(locator, function, names, blame)
    content.plan(by_name["contents"])
    graph.create_blocks(by_name["create_block"] + by_name["split_edge"])
    splits = {action.args[0]: names.block(action.args[1]) for _, action in by_name["split_block"]}
    graph.add_parts(content.apply(graph.draft, splits))
    content.fill_ends(graph.draft, graph.last_part)
    created, inputs = ([request for batch in some for request in batch.requests()] for some in on_phis(batches))
    _edit_phis(created, inputs, graph, names, content.templates, blame)
    graph.apply(by_name["graph"] + by_name["split_edge"])
    blocks = graph.blocks()
    for rule, action in by_name["set_field"]:
        blame(rule, action)
        graph.around = header.set_field(graph.around, *action.args[1:])
    if blocks == function.blocks and graph.around == function.around:
        return function
    edited = dataclasses.replace(function, body=None, blocks=blocks)
    _check_definitions(edited, locator, content, blame)
    edited.around = _update_fields(function, blocks, graph.around, names.new_classes)
    return edited


def _edit_phis(
    created: list[Request], inputs: list[Request], graph: Graph, names: MIRNames, templates: Templates, blame: Blame
) -> None:
    for rule, action in sorted(created, key=lambda request: sort_key([("", request[1].args[1])]), reverse=True):
        blame(rule, action)
        draft = graph.draft(names.block(action.args[0]))
        draft.add(draft.start(), f"{names.register(action.args[1], is_result=True)} = PHI")
    for rule, action in sorted(inputs, key=lambda request: sort_key([("", request[1].args[2])])):
        blame(rule, action)
        block, phi, source, value = action.args
        token = templates.operand(value, is_result=False)
        graph.set_phi_input(names.block(block), names.register(phi), graph.last_part(names.block(source)).number, token)


def _check_definitions(function: Function, locator: Locator, content: MIRContents, blame: Blame) -> None:
    """Refuse to take away the last definition of a virtual register that is still read."""
    removed = {locator.facts.instructions[number]: request for number, request in content.removed.items()}
    lost = _defined(removed) - _defined(content.added)
    users = [each for each in function.instructions() if not lost.isdisjoint(each.codes)] if lost else []
    lost -= _defined(users)
    for instruction in users:
        for token, code in instruction.named():
            is_read = token.kind == "virtual" and code in lost and "undef" not in token.flags
            if is_read and "debug" not in function.describe(instruction.opcode, ["debug"]).properties:
                blame(*next(request for each, request in removed.items() if code in _defined([each])))
                name = instruction.name(code)
                raise Malformed(f"it takes away the only definition of {name}, which {instruction.opcode} reads")


def _defined(instructions: Iterable[Instruction]) -> set[int]:
    defining = Cache(Shape.defining)
    return {each.codes[position] for each in instructions for position in defining[each.shape]}


def _update_fields(old: Function, blocks: list[Block], around: Surroundings, classes: dict[int, str]) -> Surroundings:
    """Keep the YAML true: its list of registers, its claims about the function, and its positions of calls."""
    if classes:
        around = header.clear_property(header.add_registers(around, classes), "noVRegs")
    if any(
        block.edited and block.instructions and block.instructions[0].opcode in ("PHI", "G_PHI") for block in blocks
    ):
        around = header.clear_property(around, "noPhis")
    if "true" in header.section(around, "isSSA") and not _is_ssa(blocks):
        around = header.clear_property(around, "isSSA")

    def moved(position: int, offset: int) -> tuple[int, int]:
        block = old.blocks[position]
        line, opcode = block.lines[block.positions()[offset]], block.instructions[offset].opcode
        for new_position, new in enumerate(blocks):
            for new_offset, at in enumerate(new.positions() if line in new.lines else ()):
                if new.lines[at] == line and new.instructions[new_offset].opcode == opcode:
                    return new_position, new_offset
        raise Malformed(f"the call on line {line} is gone, but 'callSites' or 'calledGlobals' lists it")

    return header.move_calls(around, moved)


def _is_ssa(blocks: list[Block]) -> bool:
    named = (pair for block in blocks for instruction in block.instructions for pair in instruction.named())
    defs = [(token, code) for token, code in named if "def" in token.flags]
    return not any(token.sub_register for token, _ in defs) and len({code for _, code in defs}) == len(defs)
