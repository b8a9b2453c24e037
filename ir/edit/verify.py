"""What is done to a module at the end of a pass."""

import dataclasses

from ..model import Function, Module
from .mir import structure


def finish(before: Module, functions: list[Function], culprit: str) -> Module:
    """The module with its new functions. Raises an error that names the culprit if one of them is broken."""
    for new, old in zip(functions, before.functions, strict=True):
        if new.blocks is not old.blocks:
            verify(new, culprit)
    return dataclasses.replace(before, functions=functions)


def verify(function: Function, culprit: str) -> None:
    structure.verify(function, culprit)
