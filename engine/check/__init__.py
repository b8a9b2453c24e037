"""The checker, which is the semantic analysis of the Datalog compiler. It finds the mistakes in a program's rules.

It takes the parser's syntax trees, resolves names, infers types, and orders the relations by what they depend on. Its
result is the simple form that all later stages work on. checker.py runs the steps, and core.py defines the result and
explains its terms.
"""
