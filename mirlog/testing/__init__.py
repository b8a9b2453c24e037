"""Implements `mirlog test`, which runs tests of rules that are written with RUN and CHECK lines, as LLVM's are.

script.py      reads the RUN and REQUIRES lines
features.py    decides whether the REQUIRES lines hold
runner.py      runs the RUN lines
options.py     reads FileCheck's command line
checks.py      compares the output and the firings with the CHECK lines
filecheck.py   runs LLVM's FileCheck, or else builtin/
update.py      writes the CHECK lines
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
