"""Splits a list of passes into LLVM's, which start with `llc:` or `opt:`, and the rule passes that mirlog runs.

`mirlog compare` and `mirlog validate` take such mixed lists, as in `llc:si-pre-emit-peephole,mine.dl`, so that one of
LLVM's passes can be compared or validated as a rule pass is.
"""

from collections.abc import Sequence

from ..engine import Misuse

_PREFIXES = ("llc:", "opt:")


def split_passes(names: Sequence[str]) -> tuple[list[str], Sequence[str], list[str]]:
    """LLVM's passes ahead of the rules, the rule passes, and LLVM's after them. LLVM's lose their prefixes."""
    ours = [number for number, name in enumerate(names) if not name.startswith(_PREFIXES)]
    start, end = (ours[0], ours[-1] + 1) if ours else (0, 0)
    if end - start != len(ours):
        raise Misuse.of(", ".join(names), "LLVM's passes may come before or after rules, but not between them")
    first = [name.partition(":")[2] for name in names[:start]]
    last = [name.partition(":")[2] for name in names[end:]]
    if not all(first + last):
        raise Misuse.of(", ".join(names), "expected the name of one of LLVM's passes after the colon")
    return first, names[start:end], last
