"""Reads what LLVM knows about a target: its opcodes, registers, register classes, CPUs and latencies.

MIR names these things but does not describe them. So the reader of MIR, the code that edits it, and the tables that
rules query (see relations/target.py) look them up in a `Target`. Its data comes from a table that is shipped in
targets/, or that `mirlog target add` has made.

A table is a zip file of tab-separated records, each starting with a name. The many opcodes and registers are spread
over members by a hash of that name, so that reading a small file unpacks little.
"""

import functools
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..engine import Error, Span, content_digest
from .triples import family_of

TABLES = Path(__file__).with_name("targets")
ADD_REMEDY = "`mirlog target add --llvm-config PROGRAM` makes tables from your own LLVM"
DEFAULT_ARCHITECTURE = "amdgcn"
STAND_INS = "MIRLOG_OPCODES"
"""The environment variable that gives new opcodes the properties of known ones, as in `NEW=KNOWN,OTHER=KNOWN`."""

TABLE_FORMAT = "1"
"""An added table records this. It goes up whenever the records change, as such tables then have to be made again."""

UNKNOWN_MODE = -1

_FROM_GFX10 = re.compile(r"gfx[1-9]\d(?:[0-9a-f]{2}|(?:-\d)?-generic)")
_SHIPPED_VERSION = "22.1.8"
_BUCKETS = {"opcode": 256, "register": 128, "operands": 32, "classes": 8, "subclasses": 8}


def name_code(name: str) -> int:
    """A physical register is the same number in every file and rule. The table's generator rules out collisions."""
    return zlib.crc32(name.encode(errors="replace"))


def member(kind: str, code: int) -> str:
    return f"{kind}{code % _BUCKETS[kind]}" if kind in _BUCKETS else kind


def feature_switches(attributes: str) -> list[tuple[str, bool]]:
    """Each feature in a list such as `+a,-b`, and whether it is turned on."""
    switches = filter(None, map(str.strip, attributes.split(",")))
    return [(switch.lstrip("+-"), not switch.startswith("-")) for switch in switches]


class Opcode(NamedTuple):
    """`operands` counts the explicit ones, defs included. `timings` has latency and busy cycles for each model.

    `operand_list` and `cpu_list` name records that opcodes share, which `Target.operands` and `Target.lacking` read.
    `size` is in bytes, or 0. `forms` has other opcodes that do the same, each after the name of its form.
    """

    defs: int
    operands: int
    properties: frozenset[str]
    implicit_defs: tuple[str, ...]
    implicit_uses: tuple[str, ...]
    timings: tuple[tuple[int, int] | None, ...]
    operand_list: str = ""
    cpu_list: str = ""
    size: int = 0
    forms: tuple[tuple[str, ...], ...] = ()


class Slot(NamedTuple):
    """What an opcode says of one explicit operand. `classes` has one for each hardware mode, or one for all."""

    name: str
    type: str
    classes: tuple[str, ...]
    tied_to: int | None
    is_early_clobber: bool

    def register_class(self, mode: int) -> str:
        """It is empty if the operand takes no register, or if the mode decides and is `UNKNOWN_MODE`."""
        if len(self.classes) == 1:
            return self.classes[0]
        return "" if mode == UNKNOWN_MODE else self.classes[mode]


class Register(NamedTuple):
    """`units` has the lanes of each register unit. `parts` has the largest sub-registers, by their index's name."""

    bank: str
    bits: int
    reserved: bool
    units: dict[int, int]
    parts: dict[str, str]
    class_list: str
    is_constant: bool


class Subtarget(NamedTuple):
    """`model` is the scheduling model's position in an opcode's timings, or -1."""

    cpu: str
    model: int
    features: tuple[str, ...]


class Target:
    def __init__(self, architecture: str, path: Path | None) -> None:
        self.name = architecture
        self._path = path
        self._member = functools.cache(self._read)
        self.opcode = functools.cache(self._opcode)
        self.register = functools.cache(self._register)
        self.subtarget = functools.cache(self._subtarget)
        self.preserved_units = functools.cache(self._preserved_units)
        self._slots = functools.cache(self._read_slots)
        self._words = functools.cache(self._read_words)

    def __reduce__(self) -> tuple[object, ...]:
        return target_named, (self.name,)

    @property
    def is_known(self) -> bool:
        return self._path is not None

    @property
    def version(self) -> str:
        """The version of the LLVM that the table was made from."""
        return self._member("version").strip() or _SHIPPED_VERSION

    @property
    def release(self) -> str:
        """As in "LLVM 22"."""
        return f"LLVM {self.version.partition('.')[0]}"

    def lacks(self, what: str, name: str) -> str:
        """The start of a message about an opcode, a register or the like that the table does not have."""
        return f"{self.release} has no {what} '{name}' on {self.name}"

    @functools.cached_property
    def identity(self) -> tuple[str, int]:
        """A value that differs between any two tables, for the keys of caches."""
        return self.name, zlib.crc32(self._path.read_bytes()) if self._path else 0

    @functools.cached_property
    def _archive(self) -> zipfile.ZipFile | None:
        if not self._path:
            return None
        archive = zipfile.ZipFile(io.BytesIO(self._path.read_bytes()))
        if "format" in archive.namelist() and archive.read("format").decode().strip() != TABLE_FORMAT:
            raise zipfile.BadZipFile("another version of mirlog has made it")
        return archive

    def _read(self, name: str) -> str:
        try:
            return "\n" + self._archive.read(name).decode() if self._archive else "\n"
        except KeyError:  # No name has this hash.
            return "\n"
        except (zipfile.BadZipFile, zlib.error, OSError) as error:
            raise Error.at(
                Span(str(self._path)), f"cannot read this table: {error}; remove it, or add it again"
            ) from None

    def _record(self, kind: str, name: str) -> list[str] | None:
        text = self._member(member(kind, name_code(name)))
        start = text.find(f"\n{name}\t") + 1
        return text[start : text.index("\n", start)].split("\t")[1:] if start else None

    def _lines(self, kind: str) -> list[str]:
        members = (self._read(member(kind, bucket)) for bucket in range(_BUCKETS.get(kind, 1)))
        return [line for text in members for line in text.split("\n") if line]

    def has(self, kind: str, name: str) -> bool:
        return self._record(kind, name) is not None

    def names(self, kind: str) -> list[str]:
        return [line.partition("\t")[0] for line in self._lines(kind)]

    @property
    def jump(self) -> str:
        """The opcode of the unconditional branch."""
        return self._member("jump").strip()

    def _opcode(self, name: str) -> Opcode | None:
        if not (record := self._record("opcode", name) or self._stand_in(name)):
            return None
        defs, operands, properties, implicit_defs, implicit_uses, timings, operand_list, cpu_list, size, forms = record
        pairs = (timing.partition(":") for timing in timings.split())
        return Opcode(
            defs=int(defs),
            operands=int(operands),
            properties=frozenset(properties.split()),
            implicit_defs=tuple(implicit_defs.split()),
            implicit_uses=tuple(implicit_uses.split()),
            timings=tuple((int(latency), int(busy)) if busy else None for latency, _, busy in pairs),
            operand_list=operand_list,
            cpu_list=cpu_list,
            size=int(size),
            forms=tuple(tuple(form.split(":")) for form in forms.split()),
        )

    def operands(self, opcode: Opcode) -> tuple[Slot, ...]:
        """An opcode's explicit operands, results first."""
        return self._slots(opcode.operand_list)

    @functools.cached_property
    def operand_names(self) -> set[str]:
        return {slot.name for listed in self.names("operands") for slot in self._slots(listed)} - {""}

    def property_lists(self) -> Iterator[list[str]]:
        """The properties of each opcode. The table is read only as far as the caller goes."""
        for bucket in range(_BUCKETS["opcode"]):
            for line in self._member(member("opcode", bucket)).split("\n"):
                if line:
                    yield line.split("\t")[3].split()

    def _read_slots(self, operand_list: str) -> tuple[Slot, ...]:
        described = (word.split(":") for word in self._words("operands", operand_list))
        return tuple(
            Slot(name, type, tuple(classes.split("|")), int(tie) if tie else None, bool(early_clobber))
            for name, type, classes, tie, early_clobber in described
        )

    def _read_words(self, kind: str, name: str) -> list[str]:
        record = self._record(kind, name) if name else None
        return record[0].split() if record else []

    def lacking(self, opcode: Opcode) -> list[str]:
        """The CPUs that cannot run it with their own features. This is known for AMDGPU only."""
        return self._words("lacking", opcode.cpu_list)

    def modes(self, cpu: str) -> list[int]:
        """An AMD GPU's hardware mode with 32 lanes, and then with 64. It decides the classes of some operands."""
        record = cpu and self._record("modes", cpu)
        return list(map(int, record)) if record else [UNKNOWN_MODE, UNKNOWN_MODE]

    def mode(self, subtarget: Subtarget) -> int:
        wave32, wave64 = self.modes(subtarget.cpu)
        return wave64 if "wavefrontsize64" in subtarget.features else wave32

    def _stand_in(self, name: str) -> list[str] | None:
        for entry in os.environ.get(STAND_INS, "").split(","):
            new, _, known = map(str.strip, entry.partition("="))
            if new == name and known:
                return self._record("opcode", known)
        return None

    def _register(self, name: str) -> Register | None:
        if not (record := self._record("register", name)):
            return None
        bank, bits, reserved, units, parts, class_list, constant = record
        masks = (pair.split(":") for pair in units.split())
        lanes = {int(unit): int(mask, 16) for unit, mask in masks}
        by_index = dict(pair.split(":") for pair in parts.split())
        return Register(bank, int(bits), reserved == "1", lanes, by_index, class_list, constant == "1")

    def classes_of(self, register: Register) -> list[str]:
        return self._words("classes", register.class_list)

    def subclasses(self, register_class: str) -> list[str]:
        """The subclasses of a register class, including the class itself."""
        return self._words("subclasses", register_class)

    @functools.cached_property
    def sub_register_indices(self) -> dict[str, tuple[int, int, int]]:
        """The offset and the size of each in bits, and its lanes."""
        records = (line.split("\t") for line in self._lines("index"))
        return {name: (int(offset), int(bits), int(lanes, 16)) for name, offset, bits, lanes in records}

    @functools.cached_property
    def wholes(self) -> dict[str, list[tuple[str, str]]]:
        """For each register, the registers that have it among their `parts`, as (sub-register index, register)."""
        found: dict[str, list[tuple[str, str]]] = {}
        for whole, _, _, _, _, parts, *_ in (line.split("\t") for line in self._lines("register")):
            for index, part in (pair.split(":") for pair in parts.split()):
                found.setdefault(part, []).append((index, whole))
        return found

    def register_name(self, code: int) -> str | None:
        names = (line.partition("\t")[0] for line in self._member(member("register", code)).split("\n"))
        return next((name for name in names if name and name_code(name) == code), None)

    @functools.cached_property
    def register_classes(self) -> dict[str, tuple[str, int]]:
        """The bank and the size in bits of each."""
        records = (line.split("\t") for line in self._member("class").split("\n") if line)
        return {name: (bank, int(bits)) for name, bank, bits in records}

    def _preserved_units(self, mask: str) -> set[int] | None:
        record = self._record("mask", mask)
        return set(map(int, record[0].split())) if record else None

    def partly_preserved(self, mask: str) -> list[str]:
        """The registers that a mask clobbers though it preserves all their units, as their upper half has none."""
        record = self._record("mask", mask)
        return record[1].split() if record else []

    def _subtarget(self, cpu: str, attributes: str) -> Subtarget:
        """A CPU with a list such as `+a,-b` applied in order.

        Of a CPU that the table lacks, we know only whether it is an AMD GPU from gfx10 on, with 32 lanes by default.
        """
        if record := cpu and self._record("cpu", cpu):
            model, implied = record
        else:
            model = "-1"
            implied = "gfx10-insts" if _FROM_GFX10.fullmatch(cpu) else ""
        features = self._implied(implied.split())
        for name, is_on in feature_switches(attributes):
            if is_on:
                features |= self._implied([name])
            else:
                features = {feature for feature in features if name not in self._implied([feature])}
        return Subtarget(cpu, int(model), tuple(sorted(features)))

    def _implied(self, features: list[str]) -> set[str]:
        """The features with all that they imply. The list grows as it is read."""
        for feature in features:
            if record := self._record("feature", feature):
                features += set(record[0].split()).difference(features)
        return set(features)


def added_folder() -> Path:
    if given := os.environ.get("MIRLOG_TARGETS"):
        return Path(given)
    import platformdirs

    return platformdirs.user_data_path("mirlog") / "targets"


def added_tables() -> dict[str, Path]:
    return _tables_in(added_folder())


@functools.cache
def added_digests() -> list[tuple[str, str]]:
    """Whatever is cached, or stored, and depends on a table has these in its key."""
    return [(name, content_digest(path.read_bytes())) for name, path in added_tables().items()]


def _tables_in(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob("[!.]*.zip"))}


@functools.cache
def shipped_target(architecture: str) -> Target:
    return Target(architecture, _tables_in(TABLES).get(architecture))


@functools.cache
def target_named(architecture: str) -> Target:
    """A table that the user has added comes before a shipped one."""
    added = added_tables()
    path = added.get(architecture) or added.get(family_of(architecture))
    return Target(architecture, path) if path else shipped_target(architecture)


@functools.cache
def known_targets() -> list[Target]:
    """All targets, the default first. A shipped table that the user has replaced comes last, for the shipped rules."""
    shipped = list(_tables_in(TABLES))
    in_use = map(target_named, [DEFAULT_ARCHITECTURE, *sorted([*shipped, *added_tables()])])
    return list(dict.fromkeys([*in_use, *map(shipped_target, shipped)]))
