"""Makes the tables of a target's opcodes, registers and CPUs for `mirlog target add`, and removes them again.

It runs the program that building.py compiles, checks the records that this prints, and writes them out.
"""

import io
import re
import tempfile
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ..api import note
from ..engine import Error, Misuse, Span, replacing
from ..ir import (
    TABLE_FORMAT,
    added_folder,
    added_tables,
    architecture_of,
    known_targets,
    member,
    name_code,
    shipped_target,
)
from .building import build_dumper, output

_OLDEST = 19
_LEAST_AGREEMENT = 0.5
_OPERAND_LIST = 8
"""The position in an opcode's record of the name of its list of operands."""

# The triples that a table is made for by default, for each name that `llvm-config --targets-built` may give.
_TRIPLES = {
    "AArch64": ["aarch64-unknown-linux-gnu"],
    "AMDGPU": ["amdgcn-amd-amdhsa"],
    "ARM": ["arm-none-eabi", "thumb-none-eabi"],
    "BPF": ["bpfel"],
    "Hexagon": ["hexagon"],
    "LoongArch": ["loongarch64-unknown-linux-gnu"],
    "Mips": ["mips-unknown-linux-gnu", "mips64-unknown-linux-gnuabi64"],
    "NVPTX": ["nvptx64-nvidia-cuda"],
    "PowerPC": ["powerpc-unknown-linux-gnu", "powerpc64-unknown-linux-gnu", "powerpc64le-unknown-linux-gnu"],
    "RISCV": ["riscv32-unknown-linux-gnu", "riscv64-unknown-linux-gnu"],
    "Sparc": ["sparc-unknown-linux-gnu", "sparcv9-unknown-linux-gnu"],
    "SystemZ": ["s390x-unknown-linux-gnu"],
    "WebAssembly": ["wasm32"],
    "X86": ["i386-unknown-linux-gnu", "x86_64-unknown-linux-gnu"],
}

Record = list[str]
"""Its kind, its name, and its fields."""


def add_tables(llvm_config: str, *triples: str, watch: Callable[[str, Path], None] | None = None) -> dict[str, Path]:
    """Makes a table for each triple, or for each target that the LLVM has. Gives their files, by architecture.

    `watch` is called as each one is done.
    """
    added = {}
    for architecture, path in _make_tables(llvm_config, triples):
        added[architecture] = path
        if watch:
            watch(architecture, path)
    return added


def _make_tables(llvm_config: str, triples: Sequence[str]) -> Iterator[tuple[str, Path]]:
    version = output(llvm_config, "asking for LLVM's version", llvm_config, "--version").strip()
    if not (major := re.match(r"\d+(?=\.)", version)) or int(major[0]) < _OLDEST:
        raise Misuse.of(llvm_config, f"this needs the llvm-config of LLVM {_OLDEST} or later, not of '{version[:40]}'")
    for triple in triples:
        if not re.fullmatch(r"\w[\w.]*(-[\w.]*)*", triple, re.ASCII):
            raise Misuse.of(triple, "expected a triple, such as powerpc64le-unknown-linux-gnu")
    built = output(llvm_config, "asking for LLVM's targets", llvm_config, "--targets-built").split()
    usual = [triple for name in built for triple in _TRIPLES.get(name, [name.lower()])]

    with tempfile.TemporaryDirectory(prefix="mirlog-") as scratch:
        build_dumper(llvm_config, dumper := Path(scratch, "dump_target"))
        for triple in triples or usual:
            architecture = architecture_of(triple)
            try:
                printed = output(triple, f"asking LLVM {version} about this target", dumper, triple)
                records = [[field.strip() for field in line.split("\t")] for line in printed.splitlines()]
                _check_properties(architecture, records)
                _check_codes(architecture, records)
            except Error as error:
                if triples:
                    raise
                note(triple, f"no table is made: {error.diagnostics[0].message}")
                continue
            _name_operands(architecture, records)
            yield architecture, _write(architecture, [*records, ["version", version], ["format", TABLE_FORMAT]])


def remove_tables(*architectures: str) -> list[str]:
    """Removes some added tables, or all of them, and gives their architectures."""
    added = added_tables()
    chosen = list(dict.fromkeys(map(architecture_of, architectures))) or list(added)
    if missing := [name for name in chosen if name not in added]:
        raise Misuse.of(missing[0], f"{added_folder()} has no table for this architecture")
    for name in chosen:
        added[name].unlink()
    return chosen


def _check_properties(architecture: str, records: list[Record]) -> None:
    """No installed header names the bits of AMDGPU's flags. If one has moved, other opcodes seem to have its property.

    A release may give a property to more opcodes or to fewer, so only the smaller set has to lie mostly in the larger.
    """
    if architecture != "amdgcn":
        return
    shipped = shipped_target(architecture)
    expected: Counter[str] = Counter()
    found: Counter[str] = Counter()
    agreed: Counter[str] = Counter()
    for kind, name, *fields in records:
        if kind == "opcode" and (known := shipped.opcode(name)):
            expected.update(known.properties)
            found.update(fields[2].split())
            agreed.update(known.properties.intersection(fields[2].split()))
    del expected["never_coissue"]  # Older releases do without it.
    if lost := [name for name in expected if agreed[name] <= _LEAST_AGREEMENT * min(expected[name], found[name])]:
        message = f"the wrong opcodes have the properties {', '.join(sorted(lost))}, so this LLVM keeps those elsewhere"
        raise Error.at(Span(architecture), message)


def _check_codes(architecture: str, records: list[Record]) -> None:
    """A physical register's number is a hash of its name, so no two names may share one."""
    names = [name for target in known_targets() for name in target.names("register")]
    owners = {name_code(name): name for name in names}
    for kind, name, *_ in records:
        if kind == "register" and (owner := owners.setdefault(name_code(name), name)) != name:
            raise Error.at(Span(architecture), f"the registers {name} and {owner} would have the same number")


def _name_operands(architecture: str, records: list[Record]) -> None:
    """The libraries know the names and types of operands only as numbers, which dump_target reads for one release.

    So in another release, an opcode whose operands look as they do in the shipped table takes these from there.
    """
    shipped = shipped_target(architecture)
    lists = {
        name: [slot.split(":") for slot in fields[0].split()] for kind, name, *fields in records if kind == "operands"
    }
    if any(slot[0] for slots in lists.values() for slot in slots):
        return
    added: dict[str, str] = {}
    for record in records:
        if record[0] != "opcode" or not (known := shipped.opcode(record[1])):
            continue
        slots, models = lists[record[_OPERAND_LIST]], shipped.operands(known)
        if [bool(slot[2]) for slot in slots] == [any(model.classes) for model in models]:
            named = (
                [model.name, model.type if type == "target" else type, *rest]
                for (_, type, *rest), model in zip(slots, models, strict=True)
            )
            text = " ".join(map(":".join, named))
            record[_OPERAND_LIST] = added.setdefault(text, str(len(lists) + len(added)))
    records += (["operands", name, text] for text, name in added.items())


def _write(architecture: str, records: list[Record]) -> Path:
    members: dict[str, list[str]] = defaultdict(list)
    for kind, name, *fields in records:
        members[member(kind, name_code(name))].append("\t".join([name, *fields]) + "\n")
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as table:
        for name, lines in sorted(members.items()):
            table.writestr(zipfile.ZipInfo(name), "".join(sorted(lines)), zipfile.ZIP_DEFLATED, compresslevel=9)

    path = added_folder() / f"{architecture}.zip"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as stream:
            stream.write(packed.getvalue())
    except OSError as error:
        raise Error.at(Span(str(path)), f"cannot write this file: {error.strerror}") from None
    return path
