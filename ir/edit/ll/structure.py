"""Completes a module of LLVM IR at the end of a pass, and has LLVM verify it."""

import dataclasses
import functools
import re
from collections.abc import Callable, Iterator

from ....engine import Diagnostic, Error, Span
from ...definitions import unquote
from ...ll import llvm, verdicts, writer
from ...ll.model import Procedure, statements
from ...ll.shapes import Mark
from ...model import Module

_NUMBERED = re.compile(r"[%!#]\d+")


def finish(
    before: Module, after: Module, edited: list[Procedure], culprit: str, warn: Callable[[Diagnostic], None]
) -> Module:
    after = dataclasses.replace(after, tail="".join(_declarations(after, edited)) + after.tail)
    for function in edited:
        for place, problem in _misplaced_terminators(function):
            raise Error.at(place, f"after {culprit}, {problem}")
    embedded = functools.partial(llvm.verify, file=before.file)
    fault = _fault(after, edited, embedded)
    originals = [function for function in before.functions if isinstance(function, Procedure)]
    if fault and (earlier := _fault(before, originals, embedded)):
        if not (verifier := verdicts.verifier_for_newer(before.text(), before.file)):
            raise Error.at(earlier[0], f"this is not valid IR: {earlier[1]}")
        undefined = (each for function in edited for each in _undefined(function))
        fault = next(undefined, None) or _fault(after, edited, verifier.verify)
        if verifier.unchecked:
            warn(Diagnostic(Span(before.file), verifier.unchecked, "warning"))
    if fault:
        raise Error.at(fault[0], f"after {culprit}, {fault[1]}")
    return after


def _declarations(module: Module, edited: list[Procedure]) -> Iterator[str]:
    wanted = {name: text for function in edited for name, text in function.declarations.items()}
    for name, text in sorted(wanted.items()):
        known = edited[0].scope.text, module.tail
        if unquote(name[1:]) not in edited[0].scope.callees and not any(
            re.search(rf"\n\s*(?:declare\s.*)?{re.escape(name)}\s*[(=]", where) for where in known
        ):
            yield f"{edited[0].ending()}\n" * 2 + text


def _misplaced_terminators(function: Procedure) -> Iterator[tuple[Span, str]]:
    """LLVM would take what follows a terminator for a block of its own."""
    for block in (block for block in function.blocks if block.edited):
        behind = "".join([each.shape.mark for each in statements(block)]).find(Mark.TERMINATOR) + 1
        if not behind:
            yield function.place(block), f"{function.label(block)} has no terminator"
        elif behind < len(block.instructions):
            problem = f"has {block.instructions[behind].opcode} behind its terminator"
            yield function.place(block, block.positions()[behind]), f"{function.label(block)} {problem}"


def _fault(module: Module, suspects: list[Procedure], verify: Callable[[str], None]) -> tuple[Span, str] | None:
    """What LLVM rejects, and where that comes from in the file as it was read."""
    try:
        verify(module.text())
    except llvm.Invalid as error:
        return _locate(error.lines[::-1], suspects), f"LLVM's verifier says: {error.complaint}"
    except Error as error:
        found = (fault for function in suspects for fault in _undefined(function))
        refusal = error.diagnostics[0]
        return next(found, (_locate([refusal.span.text], suspects), f"LLVM's parser says: {refusal.message}"))
    return None


def _undefined(function: Procedure) -> Iterator[tuple[Span, str]]:
    defined = writer.defined(function)
    for block in function.blocks:
        for position, each in zip(block.positions(), block.instructions, strict=True):
            for token in each.operands:
                if token.kind == "virtual" and token.value not in defined and "debug-use" not in token.flags:
                    yield function.place(block, position, token.text), f"nothing defines {token.text}, which this uses"


def _locate(printed: list[str], suspects: list[Procedure]) -> Span:
    """LLVM names no line and no function. It prints instructions, with numbers of its own."""
    wanted = [line.strip() for line in printed if line.startswith((" ", "\t"))]
    for blur in (str, lambda text: _NUMBERED.sub("%", text)):
        places: dict[str, Span] = {}
        for function in reversed(suspects):
            for block in reversed(function.blocks):
                for position, each in zip(block.positions(), statements(block), strict=True):
                    places[blur(each.text.removesuffix(each.shape.comment).strip())] = function.place(block, position)
        for text in filter(places.__contains__, map(blur, wanted)):
            return places[text]
    return suspects[0].place() if len(suspects) == 1 else Span(suspects[0].file)
