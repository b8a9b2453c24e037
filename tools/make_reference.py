"""Prints docs/relations.md, from the doc comments of the shipped rules.

python tools/make_reference.py > docs/relations.md
"""

import re
import sys

from mirlog.dialect import LIBRARY
from mirlog.ir.target import target

_ENTRY = re.compile(r"^((?:///.*\n)+)\.(decl|type|comp|init) (\w+(?:\([^)]*\))?)", re.MULTILINE)
_FOLDERS = {"ir": "The IR", "cfg": "Control flow", "registers": "Registers", "amdgpu": "AMDGPU"}
_INTRODUCTION = """\
# Relations

Queries and passes may use all of these without an import. `tools/make_reference.py` generates this page from the rule
files. The [actions](passes.md#actions) have their own table.
"""


def reference() -> str:
    parts = [_INTRODUCTION]
    for folder, title in _FOLDERS.items():
        parts.append(f"## {title}\n")
        for path in sorted(set((LIBRARY / folder).glob("*.dl")) - {LIBRARY / "ir" / "actions.dl"}):
            name = path.relative_to(LIBRARY)
            rows = [f"| [{name}](../rules/{name}) | |", "|---|---|"]
            for comment, kind, signature in _ENTRY.findall(path.read_text()):
                prefix = "" if kind == "decl" else f".{kind} "
                rows.append(f"| `{prefix}{signature}` | {' '.join(comment.replace('///', ' ').split())} |")
            parts.append("\n".join(rows) + "\n")
    amdgpu = target("amdgcn")
    opcodes = filter(None, map(amdgpu.opcode, amdgpu.names("opcode")))
    properties = ", ".join(f"`{name}`" for name in sorted({name for opcode in opcodes for name in opcode.properties}))
    parts.append(f"## Opcode properties\n\n`is(Instr, Property)` knows these: {properties}.\n")
    return "\n".join(parts)


if __name__ == "__main__":
    sys.stdout.write(reference())
