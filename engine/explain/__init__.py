"""Why a row is in a relation, or why it is not. An ordinary evaluation loads none of this, and records nothing for it.

solver.py      solves any goals on the finished relations, with kernels like those of rules
prover.py      a derivation of a row, or the first goal that fails
paths.py       the edges behind a row of a graph operator
conditions.py  the text that goals came from
"""
