"""Prints docs/relations.md, from the doc comments of the shipped rules.

python tools/make_reference.py > docs/relations.md
"""

import itertools
import sys

from mirlog.ir.ll import PROPERTIES
from mirlog.ir.target import target_named
from mirlog.language.catalog import documented_entries
from mirlog.rules import LIBRARY

_FOLDERS = {
    "ir": "The IR",
    "cfg": "Control flow",
    "registers": "Registers",
    "ssa": "SSA",
    "structure": "Structured control flow",
    "amdgpu": "AMDGPU",
}
_INTRODUCTION = """\
# Relations

Queries and passes may use all of these without an import. `tools/make_reference.py` generates this page from the rule
files, whose comments `mirlog list` prints too. The [actions](passes.md#actions) have their own table.
"""


def reference() -> str:
    parts = [_INTRODUCTION]
    sections: dict[str, list[str]] = {title: [] for title in _FOLDERS.values()}
    for name, entries in itertools.groupby(documented_entries(), lambda entry: entry.path.relative_to(LIBRARY)):
        rows = (f"| `{entry.signature}` | {' '.join(entry.doc.split())} |\n" for entry in entries)
        table = f"| [{name}](../rules/{name}) | |\n|---|---|\n{''.join(rows)}"
        sections.setdefault(_FOLDERS.get(name.parts[0], "Others"), []).append(table)
    for title, tables in sections.items():
        parts += [f"## {title}\n", *tables]
    amdgpu = target_named("amdgcn")
    opcodes = filter(None, map(amdgpu.opcode, amdgpu.names("opcode")))
    properties = ", ".join(f"`{name}`" for name in sorted({name for opcode in opcodes for name in opcode.properties}))
    of_llvm_ir = sorted({"convergent", "unconditional_branch"}.union(*PROPERTIES.values()))
    parts.append(f"## Opcode properties\n\n`is(Instr, Property)` knows these in MIR: {properties}.\n")
    parts.append(f"In LLVM IR it knows these: {', '.join(f'`{name}`' for name in of_llvm_ir)}.\n")
    return "\n".join(parts)


if __name__ == "__main__":
    sys.stdout.write(reference())
