"""Works out the effects that an instruction of LLVM IR has beyond its opcode's, such as that a call may store.

They follow from volatility, atomic ordering, attributes and operand bundles. ir/relations/calls.py gives them to rules
as the table `instr_property`, so that a rule can tell whether an instruction may be moved or erased.

"may_load", "may_store" and "may_throw" are LLVM's mayReadFromMemory, mayWriteToMemory and mayThrow. As in MIR,
"side_effects" stands for all that those do not model: an access that is volatile or ordered, and a call that may
unwind or never return.
"""

from collections.abc import Mapping

from .intrinsics import intrinsic_attributes
from .opcodes import PROPERTIES
from .scope import Scope
from .shapes import Shape

_READ, _WRITE = frozenset(["may_load"]), frozenset(["may_store"])
_ACCESSES = {"none": frozenset[str](), "read": _READ, "write": _WRITE, "readwrite": _READ | _WRITE}
_OLD_ATTRIBUTES = {"readnone": "none", "readonly": "read", "writeonly": "write"}
_LOCATIONS = ("argmem", "inaccessiblemem", "errnomem", "target_mem0", "target_mem1", "other")
_ORDERINGS = ("monotonic", "acquire", "release", "acq_rel", "seq_cst")

_BUNDLES_WITHOUT_ACCESS = {"ptrauth", "kcfi", "convergencectrl", "deactivation-symbol"}
_BUNDLES_THAT_ONLY_READ = {"deopt", "funclet"}
_BLOCK_OPERATIONS = ("@llvm.memcpy.", "@llvm.memmove.", "@llvm.memset.")
"""Their last argument says whether they are volatile."""

Memory = dict[str, frozenset[str]]
"""How each kind of location may be accessed."""


def effects(shape: Shape, scope: Scope) -> frozenset[str]:
    if "call" in PROPERTIES[shape.opcode]:
        return _of_call(shape, scope)
    parsed = shape.parsed
    if "volatile" in parsed.flags or any(ordering in parsed.attributes for ordering in _ORDERINGS):
        return _READ | _WRITE | {"side_effects"}
    if shape.opcode in ("cleanupret", "catchswitch") and "caller" in parsed.attributes:
        return frozenset(["may_throw", "side_effects"])
    return frozenset()


def callee_attributes(call: Shape, scope: Scope) -> Mapping[str, str]:
    """The attributes of the function that a direct call names."""
    if call.callee.startswith("@llvm.") and (attributes := intrinsic_attributes(call.declaration())):
        return attributes
    return scope.callees.get(call.callee_name, {}) if call.callee else {}


def _of_call(call: Shape, scope: Scope) -> frozenset[str]:
    """Both the call and its callee may promise something, and each promise holds."""
    if call.is_debug:
        return frozenset(["debug"])
    own = scope.expanded(call.parsed.attributes)
    declared = callee_attributes(call, scope)
    by_call = _memory(own)
    by_callee = _memory(declared)
    by_bundles = _bundle_accesses(call)
    found = {access for place in _LOCATIONS for access in by_call[place] & (by_callee[place] | by_bundles)}
    promises = {*own, *declared}
    if "nounwind" not in promises:
        found |= {"may_throw", "side_effects"}
    if "willreturn" not in promises:
        found.add("side_effects")
    if call.callee.startswith(_BLOCK_OPERATIONS) and call.tokens[-1].text == "true":
        found |= _READ | _WRITE | {"side_effects"}
    if "convergent" in promises:
        found.add("convergent")
    return frozenset(found)


def _memory(attributes: Mapping[str, str]) -> Memory:
    """Reads `memory(read, argmem: readwrite)`. An access without a location is that of all that are not listed."""
    older = next((access for name, access in _OLD_ATTRIBUTES.items() if name in attributes), "readwrite")
    items = (item.rpartition(":") for item in attributes.get("memory", older).split(","))
    stated = {place.strip(): _ACCESSES.get(access.strip(), _READ | _WRITE) for place, _, access in items}
    default = stated.pop("", _ACCESSES["none"])
    memory = {place: stated.pop(place, default) for place in _LOCATIONS}
    memory["other"] = memory["other"].union(*stated.values())  # A newer LLVM may have more kinds.
    return memory


def _bundle_accesses(call: Shape) -> frozenset[str]:
    tags = {bundle.tag for bundle in call.parsed.bundles} - _BUNDLES_WITHOUT_ACCESS
    if not tags or call.callee == "@llvm.assume":
        return frozenset()
    return _READ if tags <= _BUNDLES_THAT_ONLY_READ else _READ | _WRITE
