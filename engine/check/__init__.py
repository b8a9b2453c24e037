"""Checks the syntax trees of a program, and lowers them to the simple form that all later stages work on.

It resolves names, infers types, and orders the relations by what they depend on. checker.py runs the steps, and core.py
defines the result and explains its terms.
"""
