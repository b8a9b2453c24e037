"""Decides how to check a module of LLVM IR, which may have been printed by a newer LLVM than the embedded LLVM 22.

What LLVM 22 rejects is an error, unless the module shows signs of a later version or the user's own opt accepts it.
Such a module is left to our own parser where LLVM 22 cannot read it. Its edits are verified by that opt if there is
one, and otherwise by LLVM 22 as far as it can.
"""

import functools
import re
from collections.abc import Callable
from typing import NamedTuple

from ...engine import Diagnostic, Error
from . import llvm, newer

_IN_ANY_VERSION = re.compile(r"use of undefined value '%|'%.*' defined with type|multiple definition of local value")
_OF_SYNTAX = re.compile(r"expected|unterminated|unknown|invalid (?:field|token)")
_VERSION_NOTE = "LLVM 22 has read this file; if it is for a newer one, put that opt on PATH or name it in MIRLOG_OPT"


def check_syntax(text: str, file: str) -> bool:
    """Raises `Error` for malformed IR. Gives False if LLVM 22 cannot tell, so that our own parser has to."""
    llvm.check_nesting(text, file)
    if not (refusal := _refusal(text, file)):
        return True
    if not _shows_newer_syntax(text, refusal):
        if not _OF_SYNTAX.match(refusal.message):
            raise Error(refusal)
        from . import opt

        if not opt.able_to_verify(text):
            raise Error(refusal, Diagnostic(refusal.span._replace(text=""), _VERSION_NOTE, "note"))
        return False
    remaining = _refusal(newer.respelt(text), file)
    if remaining and _IN_ANY_VERSION.match(remaining.message):
        written = text.split("\n")[remaining.span.line - 1].rstrip("\r")
        column = remaining.span.column if written == remaining.span.text else 1
        raise Error.at(remaining.span._replace(text=written, column=column), remaining.message)
    return remaining is None


def _refusal(text: str, file: str) -> Diagnostic | None:
    try:
        llvm.parse(text, file)
    except Error as error:
        return error.diagnostics[0]
    return None


def _shows_newer_syntax(text: str, refusal: Diagnostic) -> bool:
    return newer.is_newer(text, refusal.message, refusal.span.text[refusal.span.column - 1 :])


class Verifier(NamedTuple):
    """`verify` takes a module's text, and raises as `llvm.verify` does. `unchecked` says what it leaves out."""

    verify: Callable[[str], None]
    unchecked: str = ""


def verifier_for_newer(original: str, file: str) -> Verifier | None:
    """The best verifier for edits of a module that LLVM 22 rejects, or None if that is not because it is newer."""
    if not _refusal(original, file) and not newer.is_newer(original):
        return None
    from . import opt

    if program := opt.able_to_verify(original):
        return Verifier(functools.partial(opt.verify, program))

    def verify_respelt(text: str) -> None:
        llvm.verify(newer.respelt(text), file)

    remedy = "put an opt that reads this file on PATH, or name it in MIRLOG_OPT"
    try:
        verify_respelt(original)
    except (llvm.Invalid, Error) as error:
        cause = error.complaint if isinstance(error, llvm.Invalid) else error.diagnostics[0].message
        return Verifier(lambda _: None, f"the result is not verified, as LLVM 22 rejects the input ({cause}); {remedy}")
    left_out = "floating-point constants and denormal_fpenv, which LLVM 22 cannot read here"
    return Verifier(verify_respelt, f"the result is verified except for its {left_out}; {remedy}")
