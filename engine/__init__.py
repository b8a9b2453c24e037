"""A Datalog engine that compiles rules to native code. It knows nothing of LLVM IR or Machine IR.

    syntax/     text to a syntax tree
    check/      names, types and strata; the result is flat clauses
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
