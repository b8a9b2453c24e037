"""Makes the tables of a target's opcodes, registers and CPUs from an LLVM's own libraries.

mirlog reads MIR without linking to LLVM, so it takes that knowledge from tables. With `mirlog target add`, users make
their own for a target or a version of LLVM that the shipped tables do not cover.

dump_target.cpp  prints what LLVM knows of a target
building.py      compiles that program against an LLVM
making.py        runs it, checks its records, and writes the tables that ir/target.py reads
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
