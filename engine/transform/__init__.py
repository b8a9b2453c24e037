"""Rewrites of a checked program that keep its results.

rewriting.py    applies the next three before a program runs
equivalence.py  an eqrel becomes a union-find structure
subsumption.py  a subsumption that only compares one or two columns becomes a minimum or a Pareto front
closure.py      a relation that is joined with itself to close it becomes a linear recursion

runtime/deferring.py applies the others, to a relation that has turned out to be large:

demand.py       it is computed only for the values that a rule asks for
unfolding.py    its rule takes the place of its atoms
"""
