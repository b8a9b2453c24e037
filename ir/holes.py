"""The variables in the text that rules quote."""

import functools
import re

HOLE = re.compile(r"\{\s*(?!(?:i\d+|ptr|half|bfloat|float|double)\s*\})(\w+)\s*(?::\s*(\w+)\s*)?\}")
"""A variable and its sort. `{ i32 }` is none, but a type of LLVM IR."""


@functools.lru_cache(4096)
def hole_names(text: str) -> list[str]:
    """The variables of a template, in the order in which their values are passed."""
    return list(dict.fromkeys(name for name, _ in HOLE.findall(text)))
