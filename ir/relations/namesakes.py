"""Refuses to describe a physical register that the inputs of two targets name, such as `$x1` of AArch64 and RISC-V.

A `Reg` is known by its name alone, so the two would have each other's parts, classes and reservations.
"""

from collections.abc import Iterable
from typing import NamedTuple

from ...engine import Error, Span
from ..target import target_named


class NamedRegisters(NamedTuple):
    """The physical registers that the operands of one file name."""

    file: str
    architecture: str
    codes: Iterable[int]


def refuse_namesakes(files: Iterable[NamedRegisters]) -> None:
    first_users: dict[int, NamedRegisters] = {}
    for each in files:
        for code in each.codes:
            first = first_users.setdefault(code, each)
            if first.architecture != each.architecture:
                name = target_named(each.architecture).register_name(code) or "a register"
                clash = f"{name} is a register of {each.architecture} here, and of {first.architecture} in {first.file}"
                remedy = "rules that ask about physical registers need the files of each target apart"
                raise Error.at(Span(each.file), f"{clash}; {remedy}")
