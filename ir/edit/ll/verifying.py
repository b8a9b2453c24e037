"""Has LLVM verify a module of LLVM IR that a pass has changed, and finds the line of what it rejects.

The editor calls this at the end of a pass, so that a wrong rule gives an error and not invalid IR. If LLVM rejects the
pass's input too, the pass is not blamed for that: the input is reported as invalid, or, if it comes from a newer LLVM,
ir/ll/verdicts.py picks another way to verify the result. LLVM's verifier names no line, so the instructions that it
prints are looked up in the edited functions.
"""

import functools
import re
from collections.abc import Callable

from ....engine import Diagnostic, Error, Span
from ...facts import Facts
from ...ll import llvm, verdicts
from ...ll.wellformed import undefined_values
from ...module import Function, Module

_NUMBERED = re.compile(r"[%!#]\d+")

_Fault = tuple[Span, str]


def verify(
    before: Module, after: Module, edited: list[Function], culprit: str, warn: Callable[[Diagnostic], None]
) -> None:
    embedded = functools.partial(llvm.verify, file=before.file)
    fault = _fault(after, edited, embedded)
    if fault and (earlier := _fault(before, before.functions, embedded)):
        if not (verifier := verdicts.verifier_for_newer(before.text(), before.file)):
            raise Error.at(earlier[0], f"this is not valid IR: {earlier[1]}")
        fault = _undefined(edited) or _fault(after, edited, verifier.verify)
        if verifier.unchecked:
            warn(Diagnostic(Span(before.file), verifier.unchecked, "warning"))
    if fault:
        raise Error.at(fault[0], f"after {culprit}, {fault[1]}")


def _fault(module: Module, suspects: list[Function], check: Callable[[str], None]) -> _Fault | None:
    """What LLVM rejects, and where that comes from in the file as it was read."""
    text = module.text()
    try:
        check(text)
    except llvm.Invalid as error:
        return _locate(error.lines[::-1], suspects, module.file), f"LLVM's verifier says: {error.complaint}"
    except Error as error:
        refusal = error.diagnostics[0]
        return _undefined(suspects) or (
            _locate([refusal.span.text], suspects, module.file),
            f"LLVM's parser says: {refusal.message}",
        )
    return None


def _undefined(functions: list[Function]) -> _Fault | None:
    found = undefined_values(Facts(functions))
    return next(((place, f"nothing defines {name}, which this uses") for place, name in found), None)


def _locate(printed: list[str], suspects: list[Function], file: str) -> Span:
    """LLVM names no line and no function. It prints instructions, with numbers of its own."""
    if not suspects:
        return Span(file)
    facts = Facts(suspects)
    wanted = [line.strip() for line in printed if line.startswith((" ", "\t"))]
    lines = suspects[0].lines
    texts = [
        lines.part(line, 0, lines.code_end[line]).strip() for line in map(facts.index.line, range(facts.count("Instr")))
    ]
    for blur in (str, functools.partial(_NUMBERED.sub, "%")):
        instructions = {blur(text): number for number, text in reversed(list(enumerate(texts)))}
        for text in map(blur, wanted):
            if text in instructions:
                return facts.place("Instr", instructions[text])
    return suspects[0].place() if len(suspects) == 1 else Span(file)
