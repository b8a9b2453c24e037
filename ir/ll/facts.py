"""The input relations that only LLVM IR has."""

import functools
import itertools
from collections.abc import Iterator
from operator import attrgetter
from typing import cast

from ..definitions import unquote
from ..facts import Columns, Facts, Rows, by_columns, by_rows, virtual
from .model import Procedure, Statement
from .opcodes import PREDICATES, PROPERTIES

_flatten = itertools.chain.from_iterable


class IRFacts(Facts):
    @functools.cached_property
    def _procedures(self) -> list[tuple[int, Procedure, range]]:
        """Each with its number, and those of its instructions."""
        ends, numbered = self.function_starts, enumerate(self.functions)
        return [(n, each, range(ends[n], ends[n + 1])) for n, each in numbered if isinstance(each, Procedure)]

    def _statements(self, *opcodes: str) -> Iterator[tuple[int, Statement, Procedure]]:
        """Those with one of the opcodes, if any are given."""
        for _, function, numbers in self._procedures:
            is_chosen = map(set(opcodes or PROPERTIES).__contains__, self.opcodes[numbers.start : numbers.stop])
            chosen = list(itertools.compress(numbers, is_chosen))
            statements = cast(list[Statement], self.instructions)
            yield from zip(chosen, map(statements.__getitem__, chosen), itertools.repeat(function))

    def _calls(self) -> Iterator[tuple[int, str, Procedure]]:
        calls = self._statements(*(name for name, properties in PROPERTIES.items() if "call" in properties))
        named = ((n, each.operand(each.defs).text, function) for n, each, function in calls)
        return ((n, unquote(text[1:]), function) for n, text, function in named if text[0] == "@")

    # Functions

    @by_rows
    def return_type(self) -> Rows:
        return ((number, function.return_type) for number, function, _ in self._procedures)

    @by_rows
    def parameter(self) -> Rows:
        for number, function, _ in self._procedures:
            for index, (token, type, _) in enumerate(function.parameters):
                yield virtual(number, token.value), number, index, type

    @by_rows
    def value_name(self) -> Rows:
        return ((virtual(n, code), name) for n, each, _ in self._procedures for code, name in each.value_names.items())

    @by_rows
    def parameter_attribute(self) -> Rows:
        for number, function, _ in self._procedures:
            for token, _, attributes in function.parameters:
                yield from ((virtual(number, token.value), *pair) for pair in attributes.items())

    @by_rows
    def function_metadata(self) -> Rows:
        for number, function, _ in self._procedures:
            for name, node in function.annotations.items():
                yield from ((number, name, *item) for item in enumerate(function.scope.items(node)))

    # Instructions

    @by_columns
    def result_type(self) -> Columns:
        from .types import Members

        types = ["void"] * len(self.shapes)
        for _, _, numbers in self._procedures:
            types[numbers.start : numbers.stop] = map(attrgetter("result"), self.shapes[numbers.start : numbers.stop])
        members = functools.cache(Members)
        member = functools.cache(lambda text, type, indices: members(text).at(type, indices))
        for number, each, function in self._statements("extractvalue"):
            indices = tuple([token.value for token in each.shape.tokens[2:]])
            types[number] = member(function.scope.text, types[number], indices)
        has_one = list(map("void".__ne__, types))
        return list(itertools.compress(itertools.count(), has_one)), list(itertools.compress(types, has_one))

    @by_rows
    def element_type(self) -> Rows:
        return ((number, each.shape.parsed.stated) for number, each, _ in self._statements("alloca", "getelementptr"))

    @by_rows
    def predicate(self) -> Rows:
        return ((n, each.shape.parsed.predicate) for n, each, _ in self._statements(*PREDICATES))

    @by_rows
    def instr_attribute(self) -> Rows:
        having = ((n, each.shape.parsed.attributes, function.scope) for n, each, function in self._statements())
        return ((n, *pair) for n, written, scope in having if written for pair in scope.expanded(written).items())

    @by_rows
    def callee(self) -> Rows:
        return ((number, name) for number, name, _ in self._calls())

    @by_rows
    def callee_attribute(self) -> Rows:
        return ((n, *pair) for n, name, f in self._calls() for pair in f.scope.callees.get(name, {}).items())

    @by_rows
    def branch_weight(self) -> Rows:
        from .body import branch_weights

        has_any = any("prof" in getattr(shape, "annotations", ()) for shape in self._known_tokens.shapes)
        weighed = self._statements("br", "switch", "invoke") if has_any else ()
        return ((n, *pair) for n, each, f in weighed for pair in enumerate(branch_weights(each, f.scope)))

    # Operands

    @by_columns
    def source_type(self) -> Columns:
        numbers: list[int] = []
        types: list[str] = []
        for _, _, within in self._procedures:
            stated = list(_flatten(map(attrgetter("types"), self.shapes[within.start : within.stop])))
            numbers += itertools.compress(itertools.count(self.first_operand[within.start]), stated)
            types += filter(None, stated)
        return numbers, types

    @by_rows
    def operand_metadata(self) -> Rows:
        for number, each, function in self._statements("call"):
            for operand, token in enumerate(each.shape.tokens, self.first_operand[number]):
                if token.text[0] == "!":
                    yield from ((operand, *item) for item in enumerate(function.scope.items(token.text)))

    @by_rows
    def operand_attribute(self) -> Rows:
        for number, each, _ in self._statements("call", "invoke", "callbr"):
            first = self.first_operand[number] + each.shape.is_unnamed
            for operand, parsed in enumerate(each.shape.parsed.operands, first):
                yield from ((operand, *pair) for pair in parsed.attributes.items())
