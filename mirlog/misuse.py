"""The error for a request that makes no sense, whatever the files hold."""

from .engine.diagnostics import Error, Span


class Misuse(Error):
    """The command line exits with status 2 for this."""

    @classmethod
    def of(cls, subject: str, message: str) -> Error:
        return cls.at(Span(subject), message)
