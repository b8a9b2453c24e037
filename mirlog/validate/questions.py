"""Answers what the rules in rules/validate/ll/ ask about types, and about text outside the bodies of functions.

Those rules say what each instruction of LLVM IR does, so that `mirlog validate` can interpret it. For that they need
such things as the size of a type, or the attributes of a callee. Each answer comes from a functor, which is a Python
function that a rule can call.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from ..engine import Functor
from .endings import NoModel
from .types import TypeKind, ValueTypes, bounds

_HEADER = re.compile(r'(?m)^[ \t]*(?:declare|define)\b([^@\n]*)@("[^"]*"|[-$.\w]+)\((.*)')
_RANGE_NODE = re.compile(r"(?m)^[ \t]*(![\w.]+)\s*=\s*!\{\s*(i\d+\s+-?\d+\s*,\s*i\d+\s+-?\d+)\s*\}")
_RANGE = re.compile(r"\brange\(([^)]*)\)")


def questions(module_text: str, types: ValueTypes) -> dict[str, Functor]:
    """rules/validate/ll/types.dl says what each one answers."""
    declared = _HEADER.findall(module_text)
    headers = {name.strip('"'): words for words, name, _ in declared}
    parameters = {name.strip('"'): rest for _, name, rest in declared}
    range_nodes = dict(_RANGE_NODE.findall(module_text))

    def about_type(answer: Callable[..., int]) -> Functor:
        def ask(text: str, *others: Any) -> int:
            try:
                return answer(types[text], *others)
            except NoModel:
                return -1

        return ask

    def member_path(text: str, path: str) -> Any:
        type = types[text]
        for index in map(int, path.split()):
            type = type.fields[index if type.kind is TypeKind.STRUCTURE else 0]
        return type

    def below(answer: Callable[..., int]) -> Functor:
        return lambda text, path, *others: about_type(lambda _: answer(member_path(text, path), *others))(text)

    def declared_parameter(name: str, index: int) -> str:
        return dict(enumerate(_parameters(parameters.get(name, "")))).get(index, "")

    def return_range(name: str) -> str:
        found = _RANGE.search(headers.get(name, ""))
        return found[1] if found else ""

    return {
        "scalar_bits": about_type(lambda type: type.scalar.bits if type.scalar.is_scalar else 0),
        "vector_elements": about_type(lambda type: type.length if type.kind is TypeKind.VECTOR else 0),
        "member_size": below(lambda type: type.size),
        "member_count": below(lambda type: type.length),
        "member_is_structure": below(lambda type: type.kind is TypeKind.STRUCTURE),
        "field_offset": below(lambda type, index: type.offset_of(index)),
        "natural_align": about_type(lambda type: type.align),
        "header_words": lambda name: f" {headers.get(name, '')} ",
        "declared_parameter": declared_parameter,
        "return_range": return_range,
        "range_node": lambda node: range_nodes.get(node, ""),
        "range_start": lambda text: _signed(bounds(text, 64)[0]),
        "range_length": lambda text: _signed(bounds(text, 64)[1]),
    }


def _parameters(text: str) -> Iterator[str]:
    """The text starts behind the opening bracket of a list of parameters."""
    depth = start = 0
    for found in re.finditer(r"[][(){}<>,]", text):
        depth += (found[0] in "[({<") - (found[0] in "])}>")
        if depth < 0 or (found[0] == "," and not depth):
            yield text[start : found.start()]
            start = found.end()
        if depth < 0:
            return


def _signed(word: int) -> int:
    return word - (word >> 63 << 64)
