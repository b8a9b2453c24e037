"""Holds what a Python program calls to read IR, and to run queries, passes, checks and plain Datalog.

The classes for those four are `Query` in queries.py, `Pipeline` in passes.py, `Checker` in checks.py and `Datalog` in
datalog.py. The other modules are these:

arguments.py   the forms in which callers give IR, rules and facts
answers.py     the rows that a query gives
inputs.py      the files that folders, globs and lists stand for
reading.py     a file to a module, and back
evaluation.py  runs a program on IR
facts.py       supplies its input relations
names.py       what the numbers in its rows stand for
rounds.py      the phases and rounds of one pass
explain/       `why` and `why-not`
output.py      rows as a table, CSV or JSON
diffs.py       unified diffs
symptoms.py    one form for findings, rows and firings, which `bisect` and `reduce` follow
unknowns.py    goes on with the other functions when one has an unknown opcode
notes.py       warnings about inputs that do not stop the work
bridge.py      hands relations to pyDatalog
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
