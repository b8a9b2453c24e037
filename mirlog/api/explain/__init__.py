"""Explains answers and edits for `why` and `why-not`, as trees of steps in the words of the rules.

engine/explain finds the derivations, and this package words them.

answers.py    the entry point for a query
edits.py      the entry point for passes, and upkeep.py for what mirlog changes by itself
explainer.py  turns a derivation or a failure into steps
wording.py    spells facts and conditions with their values
steps.py      the steps, and how they print
spots.py      the place that `--at` names
trace.py      describes a round, for `--trace`
"""
