"""How a parser of one token or one line gives up, as it does not know where that text stands."""


class Malformed(Exception):
    """Some text is not MIR or LLVM IR. Whoever knows where the text stands turns this into an `Error`."""

    def __init__(self, message: str, culprit: str = "") -> None:
        super().__init__(message, culprit)
        self.message = message
        self.culprit = culprit.strip()
