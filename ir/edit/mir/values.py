"""Spells an operand of MIR after its register has been replaced with another value, as `replace_uses` asks.

To swap the names is not enough, as both the operand and the new value may have a sub-register index. The two indices
are composed into one, and for a physical register the result is the name of that part. writer.py does this for each use
that ../substituting.py replaces.
"""

from ...errors import Malformed
from ...mir import operands
from ...target import Target


def with_value(target: Target, use: str, value: str) -> str:
    """An operand that reads a register, once that has become a value. `%1.sub1` with `%0.sub2_sub3` is `%0.sub3`."""
    old, new = operands.read_operand(use), operands.read_operand(value)
    if new.kind not in ("physical", "virtual"):
        if old.sub_register or "implicit" in old.flags:
            raise Malformed(f"'{old.text}' needs a register, which '{new.text}' is not")
        return new.text
    name, part = new.name, _composed(target, new.sub_register, old.sub_register)
    if new.kind == "physical" and part:
        name, part = physical_part(target, name, part), ""
    flags = set(old.flags) - {"killed", "renamable"} | ({"undef"} & set(new.flags))
    suffix = old.suffix if "tied-def" in old.suffix else ""
    return operands.flagged(operands.register(name, part, "", suffix), flags)


def _composed(target: Target, outer: str, inner: str) -> str:
    if not (outer and inner):
        return outer or inner
    indices = target.sub_register_indices
    if outer in indices and inner in indices:
        place = indices[outer][0] + indices[inner][0], indices[inner][1]
        fitting = [name for name, (offset, bits, _) in indices.items() if (offset, bits) == place]
        if inner in fitting or len(fitting) == 1:
            return inner if inner in fitting else fitting[0]
    raise Malformed(f"no one sub-register is the {inner} of {outer}")


def physical_part(target: Target, name: str, index: str) -> str:
    """The table has the largest parts of each register, so this looks at their parts in turn."""
    indices = target.sub_register_indices
    level = {name: 0}
    while level and index in indices:
        below = {}
        for whole, start in level.items():
            for own, part in register.parts.items() if (register := target.register(whole)) else ():
                offset, bits, _ = indices[own]
                if (start + offset, bits) == indices[index][:2]:
                    return part
                below[part] = start + offset
        level = below
    raise Malformed(f"{name} has no sub-register {index}")
