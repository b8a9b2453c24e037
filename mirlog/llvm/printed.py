"""Repairs the MIR that `llc -stop-before` or `-stop-after` prints, so that llc can read it back and go on compiling.

splice.py stops llc so that rule passes can edit the code, and then resumes it. But llc rejects some of its own output,
and compiles some of it differently. The rule pass `llc-readable` works around the cases that rules can edit. `mended`
handles the others on the text, such as a stack slot with several debug variables, or a `!range` that is never defined.

`stopped_text` comes first, and also serves `mirlog bisect`. It puts the module's definitions in the order in which llc
compiled them. Before instruction selection there is no machine code yet, so it then gives just the embedded LLVM IR.
"""

import re

from .points import Place

_FUNCTION = re.compile(r"(?ms)^---\n.*?^\.\.\.$")
_DEFINITION = re.compile(
    r'(?m)^(?:  ; Function Attrs.*\n)?  define [^@\n]*@(?P<name>"[^"]*"|[^(]*).*\n(?:.*\n)*?  \}\n'
)
_SHARED = re.compile(
    r"  - \{ id: (?P<id>\d+),(?P<fields>[^{}]*?)"
    r"debug-info-variable: '(?P<variables>!\d+(?:!\d+)+)',\s*"
    r"debug-info-expression: '(?P<expressions>[^']*)',\s*"
    r"debug-info-location: '(?P<locations>[^']*)' \}\n"
)
_RANGE = re.compile(r", !range (!\d+|<0x\w+>)")
_NODE = re.compile(r"!\d+|!\w+\([^)]*\)")


def stopped_text(printed: bytes) -> str:
    """MIR, or before instruction selection, where the machine functions are still empty, the LLVM IR in it."""
    text = _in_compiled_order(printed.decode(errors="surrogateescape"))
    if re.search(r"(?m)^body: +\|\n  bb\.", text):
        return text
    return re.sub(r"(?m)^  ", "", text.removeprefix("--- |\n").partition("\n...\n")[0]) + "\n"


def _in_compiled_order(text: str) -> str:
    """The module with its definitions in the order of the machine functions.

    For AMDGPU a straight run compiles callees first, so that their resources are known. A resumed run goes down the
    module, whatever calls what.
    """
    names = [name.strip("'") for name in re.findall(r"(?m)^name: +(.*)", text)]
    position = {name: number for number, name in enumerate(names)}
    definitions = [each for each in _DEFINITION.finditer(text) if each["name"].strip('"') in position]
    in_order = iter(sorted(definitions, key=lambda each: position[each["name"].strip('"')]))
    return _DEFINITION.sub(lambda each: next(in_order)[0] if each["name"].strip('"') in position else each[0], text)


def mended(text: str, place: Place) -> str:
    frame_is_laid_out = "prologepilog" in place.earlier

    def mended_function(function: re.Match[str]) -> str:
        text = _one_variable_to_a_slot(function[0], frame_is_laid_out)
        return _with_frames_own_alignment(text) if place.is_amdgpu and not frame_is_laid_out else text

    # Some targets make a label for a CFI instruction that nothing uses.
    text = re.sub(r"(CFI_INSTRUCTION \w+ )<mcsymbol [^>]*>", r"\1", text)
    return _FUNCTION.sub(mended_function, _without_unknown_ranges(text))


def _with_frames_own_alignment(function: str) -> str:
    """On loading, an argument on the stack would raise the frame's alignment to its own, and so its size."""
    frame = re.search(r"(?m)^  maxAlignment: +(\d+)", function)
    arguments = re.search(r"(?m)^fixedStack:\n(?: .*\n)+", function)
    if not frame or not arguments:
        return function
    lowered = re.sub(r"(alignment: )(\d+)", lambda old: f"{old[1]}{min(int(old[2]), int(frame[1]))}", arguments[0])
    return function.replace(arguments[0], lowered)


def _without_unknown_ranges(text: str) -> str:
    """A load may promise a range of values whose node llc never prints. A promise is safe to drop."""
    defined = set(re.findall(r"(?m)^  (?:- ')?(!\d+) = ", text))
    return _RANGE.sub(lambda found: found[0] if found[1] in defined else "", text)


def _one_variable_to_a_slot(function: str, frame_is_laid_out: bool) -> str:
    """Variables of the source whose lifetimes do not overlap share a stack slot.

    llc runs their names together, as in `debug-info-variable: '!20!26'`, but reads only one. The slot keeps the first.
    Once the frame is laid out, each other one gets an object of its own at the same offset. Before that, such an object
    would get its own memory, so a `DBG_VALUE` says where the variable is, in each block that uses the slot.
    """
    if not re.search(r"debug-info-variable: '!\d+!", function):
        return function
    next_id = 1 + max(map(int, re.findall(r"\{ id: (\d+), (?:name|type):", function)), default=0)
    while slot := _SHARED.search(function):
        fields = (_NODE.findall(slot[each]) for each in ("variables", "expressions", "locations"))
        first, *others = zip(*fields, strict=True)
        objects = _object(int(slot["id"]), slot["fields"], first)
        rest = function[slot.end() :]
        if frame_is_laid_out:
            # They go last, so that no other object's position in its list changes.
            copies = "".join(_object(next_id + n, slot["fields"], other) for n, other in enumerate(others))
            end = re.search(r"(?m)^\w", rest)
            assert end
            rest = rest[: end.start()] + copies + rest[end.start() :]
            next_id += len(others)
        else:
            kind = "stack" if " name:" in slot["fields"] else "fixed-stack"
            rest = _with_debug_values(rest, f"%{kind}.{slot['id']}", others)
        function = function[: slot.start()] + objects + rest
    return function


def _object(number: int, fields: str, variable: tuple[str, ...]) -> str:
    described = "debug-info-variable: '{}', debug-info-expression: '{}', debug-info-location: '{}'".format(*variable)
    return f"  - {{ id: {number},{fields}{described} }}\n"


def _with_debug_values(text: str, slot: str, variables: list[tuple[str, ...]]) -> str:
    values = [f"    DBG_VALUE {slot}, 0, {name}, {how}, debug-location {where}" for name, how, where in variables]
    uses_slot = re.compile(rf"    (?! |DBG_).*{re.escape(slot)}\b")
    lines = []
    wanted = False
    for line in text.split("\n"):
        if line.startswith("  bb."):
            wanted = True
        elif wanted and uses_slot.match(line):
            lines += values
            wanted = False
        lines.append(line)
    return "\n".join(lines)
