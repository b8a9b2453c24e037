"""Turns the plans of rules into machine code.

A kernel is a generated native function; it has nothing to do with GPUs. A generator is Python that emits one as
LLVM IR, so `with code.each(...)` writes a loop and does not run one. Its docstring starts with the kernel's
parameters, such as `(table, words, count)`. A step is a kernel with fixed operands, which the driver in
runtime.py calls.

Start with emit.py for the notation, memory.py for the data structures, and rules.py for the loops of a rule.
"""
