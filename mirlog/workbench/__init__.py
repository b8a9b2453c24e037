"""Holds the tools with which the authors of rules explore IR and watch their rules. docs/workbench.md describes them.

corpus.py    the files and databases that a question is asked of
session.py   `mirlog repl`, with its terminal side in prompt.py
graphs.py    `mirlog graph`, which drawing.py lays out
listing.py   `mirlog list`
watching.py  `--trace`, `--stats` and `--profile`
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
