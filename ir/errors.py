"""Defines `Malformed`, the exception that is raised for a bad piece of MIR or LLVM IR, such as one operand.

The code that parses such a piece does not know where it came from. So a caller that does know catches the exception,
and reports it at a line of the input file, or at the rule that wrote the text.
"""


class Malformed(Exception):
    """Some text is not MIR or LLVM IR. Whoever knows where the text stands turns this into an `Error`."""

    def __init__(self, message: str, culprit: str = "") -> None:
        super().__init__(message, culprit)
        self.message = message
        self.culprit = culprit.strip()
