"""Applies the actions that rules/ir/actions.dl declares. apply.py is the way in."""
