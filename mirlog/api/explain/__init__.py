"""Explains answers and edits as trees of steps, in the words of the rules."""
