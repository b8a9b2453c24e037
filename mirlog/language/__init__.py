"""Extends plain Datalog with what rules about IR need, such as patterns of instructions and the shipped relations.

The engine runs only Datalog, whose rules compute tables, called relations, from other tables. It knows nothing of LLVM,
so queries, checks and passes are all compiled with the additions here.

dialect.py    hooks these additions into the engine
quotes/       instructions to match (patterns) and to build (templates), which are written as MIR or LLVM IR
lint.py       finds mistakes that the engine cannot know about
strings.py    refuses a string that can never match
reach.py      finds the forms of IR that rules act on, and whether they look across files
debugging.py  finds whether rules mention debug instructions
derived.py    finds whether a pass reads the flags and lists that the editor keeps true
tables.py     decides which of a target's opcodes and registers must be loaded
library.py    finds the shipped passes and checks
catalog.py    what the shipped rules declare, with their doc comments
labels.py     what users call a rule
settings.py   values for parameters
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
