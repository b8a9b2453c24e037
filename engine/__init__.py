"""A Datalog engine that compiles rules to native code. It knows nothing of LLVM IR or Machine IR.

    syntax/   text to a syntax tree
    check/    names, types and strata; the result is flat clauses
    plan/     table layouts, join orders, indexes and copies
    native/   LLVM IR, machine code and the memory that it works on
    run/      evaluation, threads, values and fact files

compiler.py runs the first four in turn, and program.py is the way in.
"""
