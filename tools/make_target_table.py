"""Generates the tables in ir/targets from LLVM's own libraries. It needs Debian's llvm-22-dev and a C++ compiler.

python tools/make_target_table.py [TRIPLE...]
"""

import subprocess
import sys
import tempfile
import zipfile
from collections import defaultdict
from pathlib import Path

from mirlog.ir.target import TABLES, known_targets, member, name_code

LIBRARIES = ["all-targets", "codegen"]
TRIPLES = ["amdgcn-amd-amdhsa", *(f"{name}-unknown-linux-gnu" for name in ("aarch64", "riscv32", "riscv64", "x86_64"))]


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def build(program: Path) -> None:
    flags = output("llvm-config-22", "--link-static", "--cxxflags", "--ldflags", "--libs", *LIBRARIES).split()
    output("c++", "-O1", Path(__file__).with_name("dump_target.cpp"), *flags, "-lz", "-l:libzstd.so.1", "-o", program)


def write_table(architecture: str, records: str) -> None:
    members: dict[str, list[str]] = defaultdict(list)
    for line in records.splitlines():
        kind, name, *fields = (field.strip() for field in line.split("\t"))
        members[member(kind, name_code(name))].append("\t".join([name, *fields]) + "\n")
    with zipfile.ZipFile(TABLES / f"{architecture}.zip", "w") as table:
        for name, lines in sorted(members.items()):
            table.writestr(zipfile.ZipInfo(name), "".join(sorted(lines)), zipfile.ZIP_DEFLATED, compresslevel=9)


def check_codes() -> None:
    registers: dict[int, str] = {}
    for name in (name for target in known_targets() for name in target.names("register")):
        if registers.setdefault(name_code(name), name) != name:
            sys.exit(f"the registers {name} and {registers[name_code(name)]} have the same code")


def main(triples: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        build(program := Path(scratch, "dump_target"))
        for triple in triples:
            write_table(triple.partition("-")[0], output(program, triple))
    check_codes()


if __name__ == "__main__":
    main(sys.argv[1:] or TRIPLES)
