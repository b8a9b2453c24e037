"""Tests whether a change to a function keeps its behaviour, by running both versions.

rules/validate/ says what each instruction does. The rest is here:

validator.py     the API
verdicts.py      its answers, and their wording
work.py          the same for each file of a batch, with the passes that make the new version
listing.py       evaluates those rules, and gathers their rows
changes.py       finds the instructions that differ
search.py        tries inputs, which inputs.py makes, and judges each pair of runs with observations.py
suspects.py      finds the change behind a difference
machine.py       runs a function, in steps that translation.py makes from primitives.py and linking.py strings together
endings.py       the ways in which a run can end early
types.py         the types of LLVM IR; constants.py, memory.py, lists.py and floats.py have its values
questions.py     what the rules for LLVM IR ask about types and attributes
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
