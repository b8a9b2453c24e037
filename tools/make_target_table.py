"""Generates a table in ir/targets from LLVM's own libraries. It needs Debian's llvm-22-dev and a C++ compiler.

python tools/make_target_table.py amdgcn-amd-amdhsa
"""

import subprocess
import sys
import tempfile
import zipfile
from collections import defaultdict
from pathlib import Path

from mirlog.ir.target import TABLES, member, name_code

LIBRARIES = ["all-targets", "codegen"]


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def dump(triple: str) -> str:
    flags = output("llvm-config-22", "--link-static", "--cxxflags", "--ldflags", "--libs", *LIBRARIES).split()
    system = ["-lz", "-l:libzstd.so.1"]
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "dump_target")
        output("c++", "-O1", Path(__file__).with_name("dump_target.cpp"), *flags, *system, "-o", program)
        return output(program, triple)


def main(triple: str) -> None:
    members: dict[str, list[str]] = defaultdict(list)
    registers: dict[int, str] = {}
    for line in dump(triple).splitlines():
        kind, name, *fields = (field.strip() for field in line.split("\t"))
        members[member(kind, name_code(name))].append("\t".join([name, *fields]) + "\n")
        if kind == "register" and registers.setdefault(name_code(name), name) != name:
            sys.exit(f"the registers {name} and {registers[name_code(name)]} have the same code")
    TABLES.mkdir(exist_ok=True)
    with zipfile.ZipFile(TABLES / f"{triple.partition('-')[0]}.zip", "w") as table:
        for name, lines in sorted(members.items()):
            table.writestr(zipfile.ZipInfo(name), "".join(sorted(lines)), zipfile.ZIP_DEFLATED, compresslevel=9)


if __name__ == "__main__":
    main(*sys.argv[1:])
