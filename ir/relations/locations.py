"""Builds the input relation `source_location`, which tells rules where in the source program an instruction comes from.

It has rows only for instructions with a debug location, which ../locations.py resolves.
"""

from .registry import Inputs, Rows, by_rows


@by_rows
def source_location(inputs: Inputs) -> Rows:
    for part in (part for part in inputs.parts if part.lines.locations):
        first, end = inputs.within(part.first, "Instr").start, inputs.within(part.end - 1, "Instr").stop
        for instruction in range(first, end):
            if location := part.lines.source_location(inputs.index.line(instruction)):
                yield instruction, *location
