"""LLVM IR text.

reader.py        a module's functions
scanner.py       the statements and operands of a function's body
shapes.py        what statements have in common
instructions.py  the grammar of an instruction
cursor.py        types, values and attributes
types.py         the type of a result
llvm.py          LLVM's parser and verifier, as a second opinion
helper.py        the process that those run in
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
