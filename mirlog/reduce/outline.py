"""Writes a MIR function again without some of its blocks and instructions, as a candidate for `mirlog reduce`.

Each block and instruction is known by the number of its line.
"""

import functools
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Set
from typing import Any

from ..api import Query
from ..ir import Module

_LABEL = re.compile(r"\s*bb\.(\d+)")
_BLOCK_OPERAND = re.compile(r"%bb\.(\d+)(?:\.[-\w.$]+)?")
_PHI_INPUT = re.compile(r"(?:[a-z]+ )*(%[^,]+), %bb\.(\d+)[^,]*")
_BRACES = re.compile(r"\s*[{}]\s*$")

_query = functools.cache(Query)


class FunctionOutline:
    """The function at the index `function` of a module."""

    def __init__(self, module: Module, function: int) -> None:
        self._lines = ["", *module.text().split("\n")]
        start = module.functions[function].line
        body = next(n for n in range(start, len(self._lines)) if re.match(r"body\s*:", self._lines[n]))
        ends = (n for n in range(body + 1, len(self._lines)) if re.match(r"\S", self._lines[n]))
        self._body = range(body + 1, next(ends, len(self._lines)))

        def rows(query: str) -> list[Any]:
            """The answers that lie in this function, with the line of each value in its place."""
            answers = (row for row in _query(query).run(module).rows if row[0].line in self._body)
            return list(map(_line_numbers, answers))

        self.blocks = [block for (block,) in rows("block{id: B}")]
        self.block_of: dict[int, int] = dict(rows("instr{id: I, block: B}"))
        self.terminators = {instruction for (instruction,) in rows("terminator(I, _)")}
        self._instructions = _grouped((block, instruction) for instruction, block in self.block_of.items())
        self._successors = _grouped(rows("edge(From, To)"))
        self._targets = _grouped(rows("branches_to(I, To)"))
        self._members = _grouped(rows("instr{id: Head}, bundled(Member, Head)"))
        self._head = {member: head for head, members in self._members.items() for member in members}
        self._barriers = {instruction for (instruction,) in rows('is(I, "barrier")')}
        self._phis = {instruction for (instruction,) in rows('is(I, "phi")')}
        self._falls_into = dict(rows("falls_into(B, Next)"))
        self._numbers = {block: found[1] for block in self.blocks if (found := _LABEL.match(self._lines[block]))}
        self._numbered = {number: block for block, number in self._numbers.items()}

    def text(self, blocks: Iterable[int], instructions: Iterable[int]) -> str:
        """The module with only these. A branch to a block that is left out leads to the nearest kept successor."""
        layout = sorted(blocks)
        wanted = set(instructions)
        stand_in = functools.cache(functools.partial(self._stand_in, set(layout)))
        contents = {block: [each for each in self._instructions[block] if each in wanted] for block in layout}

        successors = {}
        for block, following in zip(layout, [*layout[1:], None], strict=False):
            targets = [stand_in(target) for each in contents[block] for target in self._targets[each]]
            if following and self._successors[block] and self._barriers.isdisjoint(contents[block]):
                targets.append(following)
            targets += [target for target in self._unnamed_successors(block) if target in contents]
            successors[block] = list(dict.fromkeys(targets))
        predecessors = _grouped((target, block) for block in layout for target in successors[block])

        def renamed(operand: re.Match[str]) -> str:
            return f"%bb.{self._numbers[stand_in(self._numbered[operand[1]])]}"

        body = []
        for block in layout:
            body += self._heading(block, successors[block])
            written = {}
            for each in contents[block]:
                written[each] = _BRACES.sub("", self._lines[each])
                if each in self._phis:
                    written[each] = self._phi(written[each], predecessors[block])
                elif self._targets[each]:
                    written[each] = _BLOCK_OPERAND.sub(renamed, written[each])
            body += [*self._bundled(written), ""]
        return "\n".join([*self._lines[1 : self._body.start], *body, *self._lines[self._body.stop :]])

    def _stand_in(self, kept: Set[int], block: int) -> int:
        seen = {block}
        pending = deque([block])
        while pending:
            if (nearest := pending.popleft()) in kept:
                return nearest
            pending += [each for each in self._successors[nearest] if each not in seen]
            seen.update(self._successors[nearest])
        return max(kept)

    def _unnamed_successors(self, block: int) -> list[int]:
        """The successors that no branch names, such as those that a jump table or an exception leads to."""
        named = {target for each in self._instructions[block] for target in self._targets[each]}
        return [each for each in self._successors[block] if each not in named and each != self._falls_into.get(block)]

    def _heading(self, block: int, successors: list[int]) -> list[str]:
        """The label and the lists below it. The probabilities stay as long as the successors do."""
        end = block + 1
        while end < self._body.stop and end not in self.block_of and end not in self._numbers:
            end += 1
        lists = [line for line in self._lines[block + 1 : end] if line.lstrip().startswith(("successors:", "liveins:"))]
        live_ins = [line for line in lists if "liveins:" in line]
        if len(lists) > len(live_ins) and set(successors) == set(self._successors[block]):
            return [self._lines[block], *lists]
        indent = self._lines[block].partition("bb.")[0]
        listed = ", ".join(f"%bb.{self._numbers[each]}" for each in successors)
        return [self._lines[block], f"{indent}  successors: {listed}".rstrip(), *live_ins]

    def _phi(self, line: str, predecessors: list[int]) -> str:
        """A PHI with an input for each predecessor. A new predecessor gives `undef`."""
        inputs = list(_PHI_INPUT.finditer(line, line.index("PHI")))
        if not inputs:
            return line
        known = {found[2]: found[0] for found in inputs}
        numbers = [self._numbers[each] for each in predecessors]
        listed = [known.get(number, f"undef {inputs[0][1]}, %bb.{number}") for number in numbers]
        return line[: inputs[0].start()] + ", ".join(listed) + line[inputs[-1].end() :]

    def _bundled(self, written: dict[int, str]) -> Iterator[str]:
        """Puts the braces back. The members of a bundle that has lost its head become plain instructions."""
        for each, line in written.items():
            if members := [written[member] for member in self._members[each] if member in written]:
                yield from [f"{line} {{", *members, line[: len(line) - len(line.lstrip())] + "}"]
            elif each not in self._head:
                yield line
            elif self._head[each] not in written:
                yield line.removeprefix("  ").replace("internal ", "")


def _line_numbers(row: Any) -> tuple[int, ...]:
    return tuple(value.line for value in row)


def _grouped(pairs: Iterable[tuple[int, ...]]) -> defaultdict[int, list[int]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups
