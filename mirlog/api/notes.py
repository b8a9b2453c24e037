"""Issues remarks on inputs that do not stop the work, such as that a file was passed over.

They are Python warnings, so that a caller can filter them. The command line prints them as messages.
"""

import warnings

from ..engine import Diagnostic, Span


class Note(UserWarning):
    """A Python caller gets this as a warning, and the command line prints it as it does any message."""


def note(subject: str, message: str) -> None:
    warnings.warn(str(Diagnostic(Span(subject), message, "note")), Note, stacklevel=2)


def name_some(paths: list[str]) -> str:
    """The first few paths, and the number of the others."""
    shown, others = paths[:3], paths[3:]
    if others:
        return f"{', '.join(shown)} and {len(others)} more"
    return ", ".join(shown)
