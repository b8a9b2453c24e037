"""The calling convention between Python and the native code of a `@kernel` function.

The code is given one frame, which is an array of words that holds its arguments and its result, and it returns a
status. calling.py fills the frame in, and translation.py generates the code that reads it.
"""

from typing import NamedTuple

Place = tuple[int, str]
"""An argument by its position, and a path of attributes from there."""


class Frame:
    """The words that native code is given. Each array then has three, and each integer one."""

    GROW, RESULT, FIRST_ARRAY = range(3)
    ADDRESS, LENGTH, CAPACITY, ARRAY_WORDS = range(4)


class Status:
    """What native code returns. From `RAISED` on, it is the position of an exception that the kernel raises."""

    DONE, OUT_OF_RANGE, OUT_OF_MEMORY, DIVISION_BY_ZERO, RAISED = range(5)


class CompiledFrame(NamedTuple):
    """Machine code, and what the frame holds for it. `resized` has the positions of the arrays that change length."""

    code: bytes
    arrays: list[Place]
    resized: list[int]
    integers: list[Place]
    assigned: list[int]
    exceptions: list[type[BaseException]]
