"""Implements `mirlog lsp`, the language server for rule files. The checker of the engine does all the analysis.

assistant.py  what to say about a place in a rule file, in plain values
server.py     the Language Server Protocol, on pygls
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
