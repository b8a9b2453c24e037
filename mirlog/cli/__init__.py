"""Implements the `mirlog` command line, with the library click.

group.py finds the commands in commands/, and the other modules have the options that they share.
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
