"""LLVM IR text.

reader.py   a module's functions          cursor.py        types, values and attributes
body.py     a function's lines and blocks instructions.py  the grammar of an instruction
shapes.py   what lines have in common     writer.py        an edited function's text
facts.py    the relations of LLVM IR      llvm.py          LLVM's parser and verifier, as a second opinion
types.py    the type of a result          helper.py        the process that those run in
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
