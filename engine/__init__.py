"""A Datalog engine that compiles rules to native code. It knows nothing of LLVM IR or Machine IR.

A Datalog rule derives rows of a table, or relation, from the rows of others, and is applied until nothing new follows.
mirlog supplies the IR as input rows, and reads the answers and the edits from the relations that result.

    syntax/     text to a syntax tree
    check/      names, types and the order of the relations; the result is simplified rules, called clauses
    transform/  rewrites of those clauses that keep their results
    plan/       table layouts, join orders, indexes and copies
    codegen/    LLVM IR, machine code and the memory that it works on
    runtime/    evaluation, threads, values and fact files
    explain/    why a row is there, or is not

compiler.py runs the first five in turn, and program.py is the way in. check/core.py explains the terms.
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
