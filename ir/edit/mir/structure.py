"""The structural check of a function's edited blocks."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import cast

from ....engine import Error
from ...mir.body import branch_targets, falls_through, named_blocks
from ...model import Block, Function, Instruction, Kind
from ...shapes import Cache

Problem = tuple[Block, int, str]

_IN_ORDER = re.compile("p*[.d]*[td]*")
_AFTER_TERMINATOR = re.compile("[p.]")


def verify(function: Function, culprit: str) -> None:
    """Raise an error for the first problem that the function did not have when it was read."""
    if problems := list(_problems(function, function.blocks, edited_only=True)):
        old = {(block.number, text) for block, _, text in _problems(function, function.former, edited_only=False)}
        for block, position, text in problems:
            if (block.number, text) not in old:
                raise Error.at(function.place(block, position), f"after {culprit}, bb.{block.number} {text}")


def _problems(function: Function, blocks: list[Block], edited_only: bool) -> Iterator[Problem]:
    by_number = {block.number: block for block in blocks}
    predecessors, roles = defaultdict(list), Cache(functools.partial(_role, function))
    for block in blocks:
        for edge in block.edges:
            predecessors[target := edge[0]].append(block.number)
            if target not in by_number:
                yield block, 0, f"has the successor bb.{target}, which is erased"
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if block.edited or not edited_only:
            yield from _order(block, roles)
            yield from _successors(function, block, following, by_number)
        if block.instructions and block.instructions[0].opcode.endswith("PHI"):
            yield from _phis(function, block, set(predecessors[block.number]))


def _role(function: Function, opcode: str) -> str:
    properties = function.describe(opcode, ["terminator", "phi", "debug"]).properties
    return next((role[0] for role in ("terminator", "phi", "debug") if role in properties), ".")


def _order(block: Block, roles_of: Mapping[str, str]) -> Iterator[Problem]:
    """Of a bundle, only the first instruction counts."""
    positions, instructions = block.positions(), block.instructions
    if Kind.BUNDLE_START in block.kinds:
        positions = [found.start() for found in re.finditer(r"H[^}]*|I", block.kinds)]
        instructions = [cast(Instruction, block.pieces[position]) for position in positions]
    roles = "".join([roles_of[each.opcode] for each in instructions])
    if _IN_ORDER.fullmatch(roles):
        return
    for found in _AFTER_TERMINATOR.finditer(roles, roles.index("t")) if "t" in roles else ():
        if (each := instructions[found.start()]).kind != Kind.BUNDLE_START:
            yield block, positions[found.start()], f"has {each.opcode} behind a terminator"
    if (late := roles.find("p", len(roles) - len(roles.lstrip("p")))) >= 0:
        yield block, positions[late], "has a PHI behind another kind of instruction"


def _successors(
    function: Function, block: Block, following: Block | None, blocks: dict[int, Block]
) -> Iterator[Problem]:
    successors, named = {edge[0] for edge in block.edges}, set(branch_targets(function, block.instructions))
    for target in sorted(named - successors):
        yield block, 0, f"branches to bb.{target}, which is not among its successors"
    if falls_through(function, block.pieces):
        if following and following.number in successors:
            named.add(following.number)
        elif named and "conditional_branch" in function.describe(block.instructions[-1].opcode).properties:
            yield block, 0, "falls through to what is not among its successors"
    if successors - named and not any(
        "indirect_branch" in function.describe(i.opcode, ["indirect_branch"]).properties for i in block.instructions
    ):
        for target in sorted(successors - named):
            if target in blocks and "landing-pad" not in blocks[target].pieces[0].text:
                yield block, 0, f"has the successor bb.{target}, but no way to get there; remove_edge would drop it"


def _phis(function: Function, block: Block, predecessors: set[int]) -> Iterator[Problem]:
    for position, piece in enumerate(block.pieces):
        if isinstance(piece, Instruction) and "phi" in function.describe(piece.opcode, ["phi"]).properties:
            for number in sorted(predecessors.symmetric_difference(named_blocks(piece))):
                has = "no input from its predecessor" if number in predecessors else "an input from the stranger"
                yield block, position, f"has a PHI with {has} bb.{number}"
