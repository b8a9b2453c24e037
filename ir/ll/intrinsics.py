"""Asks LLVM for the attributes of an intrinsic, which it knows by name, whatever the module declares.

effects.py needs them to tell whether a call to the intrinsic may access memory, unwind or never return.
"""

import functools
from collections.abc import Mapping

from ...engine import Error
from .. import definitions
from . import llvm


@functools.lru_cache(4096)
def intrinsic_attributes(declaration: str) -> Mapping[str, str] | None:
    """The attributes that LLVM adds to a bare declaration, or None if it does not know the intrinsic."""
    try:
        printed = llvm.reprinted(declaration, "")
    except Error:
        return None  # The signature may name a type of the module, or one of a newer LLVM.
    declared = list(definitions.definitions(printed, "declare").values())
    return declared[0].attributes if len(declared) == 1 and declared[0].attributes else None
