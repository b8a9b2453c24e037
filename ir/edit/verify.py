"""What is done to a module at the end of a pass."""

import dataclasses
from collections.abc import Callable

from ...engine import Diagnostic
from ..ll.model import Procedure
from ..model import Function, Module
from .mir import structure


def finish(before: Module, functions: list[Function], culprit: str, warn: Callable[[Diagnostic], None]) -> Module:
    """The module with its new functions. Raises an error that names the culprit if one of them is broken."""
    after = dataclasses.replace(before, functions=functions)
    edited = [new for new, old in zip(functions, before.functions, strict=True) if new.blocks is not old.blocks]
    if procedures := [function for function in edited if isinstance(function, Procedure)]:
        from .ll.structure import finish

        return finish(before, after, procedures, culprit, warn)
    for function in edited:
        structure.verify(function, culprit)
    return after
