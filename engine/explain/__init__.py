"""Finds out why a row is in a relation, or why it is not, for the commands `mirlog why` and `mirlog why-not`.

mirlog/api/explain puts the findings into words. An ordinary evaluation loads none of this, and records nothing for it.
A goal is one primitive step of a rule's conditions, such as a lookup or a comparison.

solver.py      solves any goals on the finished relations, with native code like that of rules
prover.py      a derivation of a row, or the first goal that fails
paths.py       the edges behind a row of a graph operator
conditions.py  the text that goals came from
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
