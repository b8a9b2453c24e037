"""Syntax trees to a checked program. checker.py lists the steps."""
