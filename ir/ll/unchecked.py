"""Checks a function that LLVM's parser has not seen, as far as the relations depend on it."""

from ...engine import Error
from ..errors import Malformed
from .model import Procedure, label_of, statements
from .shapes import Mark
from .types import Members


def check_function(function: Procedure, members: Members) -> None:
    """Each block must end in a terminator, and each name must be defined once."""
    _check_members(function, members)
    defined = {token.value: "virtual" for token in function.named_in_header()}
    for block in function.blocks:
        if not block.instructions or statements(block)[-1].shape.mark != Mark.TERMINATOR:
            raise Error.at(function.place(block), f"{function.label(block)} has no terminator")
        results = [each.operand(0) for each in block.instructions if each.defs]
        for token in (label_of(block), *results):
            if token.value in defined:
                raise Error.at(function.place(block), f"{token.name} is defined twice")
            defined[token.value] = token.kind
    for block in function.blocks:
        for position, each in zip(block.positions(), block.instructions, strict=True):
            for token in each.operands:
                if token.kind in ("virtual", "block") and defined.get(token.value) != token.kind:
                    raise Error.at(
                        function.place(block, position, token.text), f"use of undefined value '{token.name}'"
                    )


def _check_members(function: Procedure, members: Members) -> None:
    """Each `extractvalue` must name a member of its aggregate, as that gives the type of its result."""
    for block in function.blocks:
        for position, each in zip(block.positions(), statements(block), strict=True):
            if each.opcode == "extractvalue":
                try:
                    members.at(each.shape.result, tuple(token.value for token in each.shape.tokens[2:]))
                except Malformed as error:
                    raise Error.at(function.place(block, position), f"this names no member: {error.message}") from None
