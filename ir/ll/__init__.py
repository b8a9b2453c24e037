"""Reads LLVM IR text into the table of lines in ir/lines.py. ir/edit/ll writes it back.

reader.py        the entry point, which finds a module's functions
lines.py         runs the scanner, which finds the statements and operands of a function's body
shapes.py        a statement without its local names, which is parsed once however often it occurs
instructions.py  the grammar of an instruction
cursor.py        the grammar of types, values and attributes
types.py         the type of a result
scope.py         what stands outside the functions: globals, types, attributes and metadata
alias_tags.py    the tags of type-based alias analysis
llvm.py          LLVM's parser and verifier, as a second opinion
helper.py        the process that those run in
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
