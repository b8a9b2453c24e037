"""Takes the text of a type of LLVM IR apart, so that `<4 x i32>` becomes a vector of 4 elements of `i32`.

Types are kept as text elsewhere. Relations such as `vector_type` and `integer_type` are built from these parts.
"""

from typing import NamedTuple

from .constants import FLOAT_WIDTHS, integer_width
from .cursor import Cursor


class Structure(NamedTuple):
    """The kind is integer, float, pointer, vector, scalable vector, array, struct or other.

    `number` is a width in bits, an address space or a length. `members` has a struct's fields, or the one element.
    """

    kind: str
    number: int = 0
    members: tuple[str, ...] = ()


def structure_of(type: str) -> Structure:
    """The type is spelt as LLVM prints it. The name of a struct must have been replaced by its body."""
    if bits := integer_width(type):
        return Structure("integer", bits)
    if type in FLOAT_WIDTHS:
        return Structure("float", FLOAT_WIDTHS[type])
    cursor = Cursor(type)
    first = cursor.take()
    if first == "ptr":
        space = cursor.group() if cursor.accept("addrspace") else "0"
        return Structure("pointer", int(space)) if space.isdecimal() and not cursor.word else Structure("other")
    if first == "{" or (first == "<" and cursor.accept("{")):
        fields = []
        while not cursor.accept("}"):
            fields.append(cursor.type())
            cursor.accept(",")
        return Structure("struct", len(fields), tuple(fields))
    if first not in ("<", "["):
        return Structure("other")
    is_scalable = cursor.accept("vscale") and cursor.accept("x")
    length = int(cursor.take())
    cursor.expect("x")
    element = (cursor.type(),)
    if first == "[":
        return Structure("array", length, element)
    return Structure("scalable vector" if is_scalable else "vector", length, element)
