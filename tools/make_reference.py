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

A relation is a table, and each entry here gives its columns and says what one row means. For example,
`edge(from: Block, to: Block)` has a row for each edge, so the condition `edge(B, B)` finds the blocks that branch to
themselves. A `symbol` is a string, and a value of a type such as `Instr`, `Block` or `Reg` stands for one such thing in
the IR. A description writes a column's name with a capital, as in "To dominates From".

Any column may be an input or an output, unless its description says that it must be *known*. Then another condition of
your rule has to give it a value. A `.comp` is a [component](language.md#components), a reusable group of rules, and an
`.init` is an instance of one that is ready to use.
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
