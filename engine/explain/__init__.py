"""Why a row is in a relation, or why it is not. An ordinary evaluation loads none of this, and records nothing for it.

solver.py      solves any goals on the finished relations, with kernels like those of rules
prover.py      a derivation of a row, or the first goal that fails
paths.py       the edges behind a row of a graph operator
conditions.py  the text that goals came from
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
