"""Finds what llc loses when it is stopped and resumed, and puts that back where it can.

splice.py stops llc at a point of its pipeline, so that passes written as rules can edit the MIR, and then resumes it.
MIR does not hold all of llc's state, so the stop alone could silently change the output.

Two runs without any edit are compared: a straight one, which never stops, and one that is resumed at the point.
Whatever tells them apart comes from the stop. The code itself may drift, as llc breaks ties by orders that MIR does not
record, and so may what follows from the choice of registers. Any other difference is a loss.
"""

import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from .exceptions import with_tables
from .listing import AssemblyListing, Key, Lost
from .points import Place
from .tools import FRAME_REPORT

_SLOT = re.compile(r"Offset: \[SP([-+]\d+)(.*?)\], Type: (\w+), Align: \d+, Size: (.*)")

# The settings of an AMDGPU function, by what decides them. The numbers are those of hardware registers.
_FOLLOWS_CODE = re.compile(
    r"next_free_[sv]gpr|accum_offset|reserve_vcc|inst_pref_size|num_[av]gpr|num(bered)?_sgpr|uses_vcc|[asv]gpr_count"
    r"|PGM_RSRC[13]|config (47176|45096|45352|45608|45864|46120|46376)$"
)
_FOLLOWS_FRAME = re.compile(
    r"private_seg|scratch|ScratchSize|TMPRING|stack_size|stack_frame_size|config (47200|165608)$", re.IGNORECASE
)
_SPILL_COUNTERS = {
    ".sgpr_spill_count": "si-lower-sgpr-spills",
    "config 4": "si-lower-sgpr-spills",
    ".vgpr_spill_count": "prologepilog",
    "config 8": "prologepilog",
}
_FIXED_BY_SELECTION = re.compile(r"user_sgpr_count|USER_SGPR|^\.args$|named_barrier|NamedBarCnt")
_RESOURCE = re.compile(r"; (TotalNumSgprs|NumVgprs|NumAgprs|ScratchSize)$|spill_count")
_HAS_SCRATCH_BIT = re.compile(r"PGM_RSRC2(_..)?\)|config 47180$")  # Selection fixes the other bits.

# An instruction that moves the stack pointer of x86, AArch64 or RISC-V.
_MOVES_STACK = re.compile(r", %[re]sp$|^\w+ sp,|\[sp, #-?\d+\]!|\[sp\], #")
_NUMBER = re.compile(r"(?<![\w%])-?\d+")


class StackSlot(NamedTuple):
    offset: int
    kind: str
    size: str


class LlcRun:
    """What llc printed when it was asked to `REPORT_FRAMES`. `log` is the rest of its messages."""

    def __init__(self, assembly: bytes, said: str) -> None:
        self.listing = AssemblyListing(assembly.decode(errors="surrogateescape"))
        self.log = FRAME_REPORT.sub("", said)
        self.frames = {
            name: [StackSlot(int(offset), kind, size) for offset, _, kind, size in _SLOT.findall(slots)]
            for name, slots in FRAME_REPORT.findall(said)
        }

    def slots(self, name: str, kind: str) -> list[StackSlot]:
        return [slot for slot in self.frames.get(name, ()) if slot.kind == kind]

    def spills(self, name: str) -> Counter[str]:
        return Counter(slot.size for slot in self.slots(name, "Spill"))

    def variables(self, name: str) -> list[StackSlot]:
        """A function's variables, with their offsets from the first."""
        slots = self.slots(name, "Variable")
        return [slot._replace(offset=slot.offset - slots[0].offset) for slot in slots]


class Control:
    """Raises `Lost` for a loss that cannot be put back."""

    def __init__(self, straight: LlcRun, resumed: LlcRun, place: Place) -> None:
        self._straight = straight
        self._resumed = resumed
        self._place = place
        before = straight.listing
        after = resumed.listing
        self._check_variables()
        restored = with_tables(after, before, after)
        self._check_statements(restored)
        drifted = [name for name in before.code if _instructions(before, name) != _instructions(after, name)]
        if "prologepilog" in place.later:
            for name in drifted:
                self._check_frame(name)
        self._drifted = bool(drifted)
        self._frames_differ = straight.frames != resumed.frames
        self._lost = [key for key in before.settings | after.settings if self._is_lost(key)]
        self.has_repairs = bool(self._lost) or restored is not after

    def drift(self) -> str:
        return drift(self._straight.listing, self._resumed.listing, self._lost)

    def repaired(self, result: AssemblyListing) -> str:
        """The assembly of a resumed run, which may have had edits, with all that the stop has lost."""
        result = with_tables(result, self._straight.listing, self._resumed.listing)
        lines = list(result.lines)
        for key in sorted(self._lost, key=lambda key: -result.settings.get(key, range(0)).start):
            if key not in result.settings:
                raise Lost(self._described(key))
            where = result.settings[key]
            lines[where.start : where.stop] = self._carried(key, result.value(key))
        return "\n".join(lines)

    def _carried(self, key: Key, edited: list[str]) -> list[str]:
        right = self._straight.listing.value(key)
        wrong = self._resumed.listing.value(key)
        if edited == wrong:
            return right
        if key.name in _SPILL_COUNTERS:
            count = _last_number(edited) + _last_number(right) - _last_number(wrong)
            return [re.sub(r"\d+$", str(count), edited[0])]
        if key.name.startswith(";"):
            return edited
        raise Lost(f"{self._described(key)}, and the passes change it too")

    def _is_lost(self, key: Key) -> bool:
        """Whether a setting has to be put back. One that differs only as the code drifts is right as it is."""
        right = self._straight.listing.value(key)
        wrong = self._resumed.listing.value(key)
        if right == wrong:
            return False
        is_comment = key.name.startswith(";")
        if not (right and wrong):
            if is_comment:
                return False
            raise Lost(self._described(key))
        if _FIXED_BY_SELECTION.search(key.name):
            return True
        if _HAS_SCRATCH_BIT.search(key.name) and _last_number(right) % 2 == _last_number(wrong) % 2:
            return True
        if key.name in _SPILL_COUNTERS:
            return _SPILL_COUNTERS[key.name] in self._place.earlier
        follows_frame = _FOLLOWS_FRAME.search(key.name) or _HAS_SCRATCH_BIT.search(key.name)
        if follows_frame and "prologepilog" in self._place.earlier:
            return True
        if is_comment or (follows_frame and self._frames_differ) or (_FOLLOWS_CODE.search(key.name) and self._drifted):
            return False
        raise Lost(self._described(key))

    def _described(self, key: Key) -> str:
        return _described(key, self._straight.listing, self._resumed.listing)

    def _check_variables(self) -> None:
        """The allocator takes the locations of variables out of the code, and puts them back when it is done."""
        if self._place.in_allocation and any("DEBUG_VALUE: " in line for line in self._straight.listing.lines):
            raise Lost(
                "the locations of variables, as this point is in the middle of register allocation;"
                f" that ends with {self._place.last_rewriter}"
            )

    def _check_statements(self, resumed: AssemblyListing) -> None:
        straight = self._straight.listing.statements
        if missing := straight - resumed.statements:
            first = next(iter(missing))
            raise Lost(f"`{first.name}`{_of(first.owner)}")
        if extra := resumed.statements - straight:
            first = next(iter(extra))
            raise Lost(f"what keeps it from writing `{first.name}`{_of(first.owner)}")

    def _check_frame(self, name: str) -> None:
        """Other spills move a frame's slots, but those of arguments stay, and variables stay together."""
        straight, resumed = self._straight, self._resumed
        if straight.slots(name, "Fixed") != resumed.slots(name, "Fixed"):
            raise Lost(f"the layout of the arguments on the stack of '{name}'")

        # x86 sorts variables by how often they are used, unless a stack protector needs them in its own order.
        order_is_free = "x86-isel" in self._place.earlier and not straight.slots(name, "Protector")
        if not order_is_free and straight.variables(name) != resumed.variables(name):
            raise Lost(f"the layout of the variables on the stack of '{name}'")

        same_spills = straight.spills(name) == resumed.spills(name)
        if same_spills and _stack_moves(straight.listing, name) != _stack_moves(resumed.listing, name):
            raise Lost(f"how far '{name}' moves the stack pointer")


def drift(straight: AssemblyListing, resumed: AssemblyListing, repaired: Collection[Key] = ()) -> str:
    """The resources that the resumed code needs more or less of, as a phrase, or "" if there are none."""
    resources = [key for key in straight.settings if _RESOURCE.search(key.name) and key not in repaired]
    changed = [key for key in resources if straight.value(key) != resumed.value(key)]
    if not changed:
        return ""
    more = f", and {len(changed) - 1} more" if len(changed) > 1 else ""
    return _described(changed[0], straight, resumed) + more


def _described(key: Key, straight: AssemblyListing, resumed: AssemblyListing) -> str:
    change = f"{_shown(straight.value(key))} becomes {_shown(resumed.value(key))}"
    return f"{key.name.lstrip('; ')}{_of(key.owner)} ({change})"


def _instructions(listing: AssemblyListing, name: str) -> list[str]:
    """Labels are left out, as one that only debug information needs may come and go."""
    return [statement for statement in listing.code[name] if not statement.endswith(":")]


def _stack_moves(listing: AssemblyListing, name: str) -> set[tuple[str, ...]]:
    return {tuple(_NUMBER.findall(each)) for each in listing.code[name] if _MOVES_STACK.search(each)}


def _last_number(lines: list[str]) -> int:
    return int(lines[0].split()[-1], 0)


def _of(owner: str) -> str:
    return f" of '{owner}'" if owner else ""


def _shown(lines: list[str]) -> str:
    if len(lines) == 1:
        return lines[0].split()[-1]
    return f"{len(lines)} lines" if lines else "nothing"
