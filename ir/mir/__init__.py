"""Reads Machine IR text into the table of lines in ir/lines.py. ir/edit/mir writes it back.

reader.py    the entry point, which splits the YAML stream into functions
header.py    the YAML fields around a body
lines.py     runs scanner.py on the bodies
operands.py  parses an operand, and memory.py a memory operand
labels.py    parses a block's label and its live-ins
quotes.py    parses the MIR in a rule's patterns and templates
"""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
