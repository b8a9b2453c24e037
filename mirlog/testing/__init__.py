"""`mirlog test`: tests of rules, in the RUN and CHECK form of LLVM's.

script.py    reads the RUN lines
runner.py    runs them
checks.py    compares their output and their firings with the CHECK lines
update.py    writes the CHECK lines
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
