"""The sizes past which a file is refused. They are far above real use, and keep a wrong file from costing much."""

from ..engine import Error, Span

FILE_BYTES = 1 << 30
LINE_LENGTH = 1 << 24
"""A table of constants is one line of LLVM IR, and a register mask of AMDGPU can take over a million characters."""
NESTING = 200
"""Of brackets in an instruction, a type or a constant, and of YAML."""


def check_size(size: int, file: str) -> None:
    if size > FILE_BYTES:
        raise Error.at(Span(file), f"this file holds more than the limit of {FILE_BYTES >> 20:,} MB")


def check_lines(text: str, file: str) -> None:
    """This takes one step for each `LINE_LENGTH` characters, however many lines they hold."""
    start = 0
    limit = LINE_LENGTH
    while len(text) - start > limit:
        if (end := text.rfind("\n", start, start + limit + 1)) < 0:
            place = Span(file, 1 + text.count("\n", 0, start), 1)
            raise Error.at(place, f"this line is longer than the limit of {limit:,} characters")
        start = end + 1
