"""Decodes the operand of AMDGPU's `S_DELAY_ALU`, which llc may print as a mnemonic such as `.id0_VALU_DEP_1`.

operands.py calls this, so that rules see the same immediate whether a file has the mnemonic or the number.
"""

import re

_DELAY = re.compile(r"\.id0_(\w+?)(?:_skip_(\w+?)_id1_(\w+))?", re.ASCII)
_DEPENDENCIES = [
    "NONE",
    *(f"VALU_DEP_{distance}" for distance in range(1, 5)),
    *(f"TRANS32_DEP_{distance}" for distance in range(1, 4)),
    *(f"SALU_CYCLE_{cycles}" for cycles in range(8)),
]
_SKIPS = ["SAME", "NEXT", *(f"SKIP_{count}" for count in range(1, 7))]
_SKIP_SHIFT, _SECOND_SHIFT = 4, 7


def delay_value(mnemonic: str) -> int | None:
    """The operand of AMDGPU's S_DELAY_ALU. Each of its three fields holds the position of a name in a list above."""
    if not (found := _DELAY.fullmatch(mnemonic)):
        return None
    first = found[1]
    skip = found[2] or "SAME"
    second = found[3] or "NONE"
    if first not in _DEPENDENCIES or skip not in _SKIPS or second not in _DEPENDENCIES:
        return None
    return _DEPENDENCIES.index(first) | _SKIPS.index(skip) << _SKIP_SHIFT | _DEPENDENCIES.index(second) << _SECOND_SHIFT
