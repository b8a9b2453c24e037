"""Implements `mirlog compare`, which runs two lists of passes over the same files and reports how the results differ.

The two lists are called the sides, A and B.

sides.py     one side's passes
work.py      runs both sides on one file, and finds the functions that differ
report.py    adds that up over a corpus, as tables and as JSON
page.py      the same as a web page, with the diffs
plot.py      the page's charts
comparer.py  the API
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
