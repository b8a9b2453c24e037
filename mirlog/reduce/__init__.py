"""Shrinks MIR or LLVM IR while something stays true of it, and while LLVM's verifier accepts it.

This is `mirlog reduce`, which makes a small test case from a large file. What stays true may be that a check reports a
problem, that a query has an answer, or that a pass makes an edit.

reducer.py      the API, and what is to stay true
trials.py       judges candidates, keeps the smallest, and searches for parts that can go
machine.py      the steps for MIR
outline.py      a MIR function's blocks and instructions, which can be written again without some of them
documents.py    the YAML around the code
llvm_reduce.py  LLVM's reducer, for LLVM IR
lit.py          the result as a test for LLVM's own suite
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
