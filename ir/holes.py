"""Holes: the variables in braces inside a rule's patterns and templates, such as `{X}` or `{R:reg}`."""

import functools
import re

HOLE = re.compile(r"\{\s*(?!(?:i\d+|ptr|half|bfloat|float|double)\s*\})(\w+)\s*(?::\s*(\w+)\s*)?\}")
"""Matches a hole's variable and its sort. `{ i32 }` is not a hole, but a struct type of LLVM IR."""


@functools.lru_cache(4096)
def hole_names(text: str) -> list[str]:
    """The variables of a template, in the order in which their values are passed."""
    return list(dict.fromkeys(name for name, _ in HOLE.findall(text)))
