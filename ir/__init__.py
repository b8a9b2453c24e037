"""Reads MIR and LLVM IR into the relations that rules query, and writes the rules' edits back into the text.

A relation is a table, such as that of each instruction's opcode. An edit, such as `erase(I)`, is called an action. This
package knows no pass.

module.py   what a file is read into
lines.py    the table that holds the bodies of its functions
tokens.py   the distinct operands and opcodes that the table refers to
mir/        Machine IR text
ll/         LLVM IR text
facts.py    the numbers by which rules know blocks, instructions and operands; index.py computes them
relations/  the relations that rules/ir declares
edit/       actions
target.py   opcodes, registers and CPUs

Code that runs for each instruction is in functions marked `@kernel`. The engine compiles those, and what they call, to
native code. They are written in a small subset of Python, on integers and arrays.
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
