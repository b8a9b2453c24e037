"""Optimizes a checked program: these rewrites of its rules keep its results, but take less time or memory.

rewriting.py    applies the next three before a program runs
equivalence.py  an equivalence relation becomes a union-find structure
subsumption.py  a rule that drops rows which are worse in one or two columns becomes a minimum or a Pareto front
closure.py      a transitive closure that joins two paths becomes one that adds an edge at a time

runtime/deferring.py applies the others, to a relation that has turned out to be large:

demand.py       it is computed only for the values that a rule asks for
unfolding.py    its rule is inlined into a rule that reads it
"""
