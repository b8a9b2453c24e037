"""Applies the actions of a pass. The rules in rules/edit decide what changes, and this package writes the text.

A round goes through deciding.py, drafting.py and upkeep.py, and a pass ends in finishing.py. What differs between the
formats is only how things are spelt, which mir/ and ll/ know.
"""
