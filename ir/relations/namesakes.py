"""Raises an error if files for two targets use one name for a physical register, as AArch64 and RISC-V do with `$x1`.

Rules may run on several files at once, and know a physical register by its name alone. So the two registers would have
each other's sub-registers, classes and reservations. registry.py and mirlog/store/facts.py therefore make this check
before they give rules a table that describes registers.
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
