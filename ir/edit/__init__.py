"""The editor applies a pass's edits. The rules in rules/edit decide what changes, and this package writes the text.

An *action* is an edit that a rule asks for, such as `erase(I)`, and a *firing* is one match of a rule with all its
actions. A *round* evaluates the pass's rules once, and applies all their actions together. It goes through deciding.py,
drafting.py, upkeep.py and substituting.py, and a pass ends in finishing.py. What differs between the formats is only
how things are spelt, which mir/ and ll/ know.
"""
