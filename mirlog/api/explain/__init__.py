"""Explains the answers of queries and the edits of passes, for `mirlog why` and `mirlog why-not`.

The authors of rules debug them with those commands. engine/explain finds each derivation, which is the rule and the
rows that a result follows from. This package words it as a tree of steps, in the terms of the rules as written.

answers.py    the entry point for a query
edits.py      the entry point for passes, and upkeep.py for what mirlog changes by itself
explainer.py  turns a derivation or a failure into steps
wording.py    spells facts and conditions with their values
steps.py      the steps, and how they print
spots.py      the place that `--at` names
trace.py      describes a round, for `--trace`
"""
