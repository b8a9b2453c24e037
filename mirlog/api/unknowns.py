"""Lets the work go on with the other functions when one has an opcode that the target's tables lack.

That happens with IR from another version of LLVM. If the rules need a property of such an opcode, they are run again
without that function, which gets a message.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

from ..engine import Diagnostic, Program
from ..ir import Function, Undescribed

T = TypeVar("T")


def without_undescribed(
    programs: Sequence[Program],
    functions: Sequence[Function],
    attempt: Callable[[list[int]], T],
    consequence: str,
    severity: str,
) -> tuple[T, list[Diagnostic]]:
    """Call `attempt` with the positions of the functions, and again without each that an unknown opcode stops.

    Each of those gets a message that tells the `consequence`. Their error is raised if none is left, or if
    the programs look from one function into another, so that what they say of the rest would be wrong.
    """
    positions = list(range(len(functions)))
    messages: list[Diagnostic] = []
    while True:
        try:
            return attempt(positions), messages
        except Undescribed as error:
            causes = {n: error.functions.get((functions[n].file, functions[n].line)) for n in positions}
            remaining = [n for n in positions if not causes[n]]
            looks_across = any(program.schema.traits["reach"].spans_files for program in programs)
            if looks_across or len(remaining) in (0, len(positions)):
                raise
            for position, cause in causes.items():
                if cause:
                    message = f"@{functions[position].name} {consequence}: {cause.message}"
                    messages.append(Diagnostic(cause.span, message, severity))
            positions = remaining
