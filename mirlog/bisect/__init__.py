"""Finds the passes of llc after which a check's findings, or a query's rows, change.

This is `mirlog bisect`, which tells the user which pass brings a problem into the code, or removes it. The user
describes the problem with a check, whose rules report findings, or with a query, whose answers are rows.

passes.py    asks llc which passes it runs, and how to stop it after each
stages.py    one file's way through them, with a way to get the IR after each
search.py    looks at as few of those as it can, and finds the changes
excerpts.py  shows a change with the lines that the pass edited
work.py      one file of a batch, and the totals over a folder
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
