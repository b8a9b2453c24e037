"""Finds the holes in a rule's patterns and templates. A hole is a variable in braces, such as `{X}` or `{R:reg}`.

A pattern is the text of an instruction to match, and captures a value in each hole. A template is the text of a new
instruction, and puts those values back. The code for MIR and for LLVM IR shares this one definition of the syntax.
"""

import functools
import re

HOLE = re.compile(r"\{\s*(?!(?:i\d+|ptr|half|bfloat|float|double)\s*\})(\w+)\s*(?::\s*(\w+)\s*)?\}")
"""Matches a hole's variable and its sort. `{ i32 }` is not a hole, but a struct type of LLVM IR."""


@functools.lru_cache(4096)
def hole_names(text: str) -> list[str]:
    """The variables of a template, in the order in which their values are passed."""
    return list(dict.fromkeys(name for name, _ in HOLE.findall(text)))
