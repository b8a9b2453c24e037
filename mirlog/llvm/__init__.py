"""Runs the user's own LLVM: as a verifier, as the other side of a comparison, and as the compiler around a rule pass.

tools.py       runs llc, opt and their neighbours
points.py      finds a pass in llc's pipeline
splice.py      stops llc there, and resumes it once the rules have run
source.py      prepares the input for that, and printed.py mends the MIR that llc prints
control.py     finds what llc loses by being stopped, and exceptions.py restores its exception tables
listing.py     reads llc's assembly, and final.py measures it
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
