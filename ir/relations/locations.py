"""Where in the source each instruction comes from."""

from .registry import Inputs, Rows, by_rows


@by_rows
def source_location(inputs: Inputs) -> Rows:
    for part in (part for part in inputs.parts if part.lines.locations):
        first, end = inputs.within(part.first, "Instr").start, inputs.within(part.end - 1, "Instr").stop
        for instruction in range(first, end):
            if location := part.lines.source_location(inputs.index.line(instruction)):
                yield instruction, *location
