"""The first step of a round of edits: decides which of them apply, and where new instructions and blocks go.

A round evaluates a pass's rules once, and applies together all the edits that they ask for. Two firings, or matches of
rules, may want different things for one instruction. The rules in rules/edit find such conflicts, and this module drops
the firing with the lower priority. Where rounds repeat, under `.phase NAME until stable`, overlapping firings of one
rule wait for a later round. Any other conflict is an error.
"""

from __future__ import annotations

import functools
from array import array
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import compress

from ...engine import Error, gather
from ..index import Selection, find_rows, parents, select_definitions, virtual
from ..relations import Columns, Inputs
from ..tokens import TokenTrait
from .actions import Firings
from .evaluation import EditEvaluation, EditRules
from .requests import Requests

_OVERLAP = "it fires twice, with different values; a phase `until stable` would take them in turn"


class Decision(EditEvaluation):
    """The edit rules on the IR that a pass has seen, with some of its firings."""

    def __init__(self, rules: EditRules, inputs: Inputs, requests: Requests) -> None:
        self.requests, self.keys = requests, requests.firings[0].keys
        self.suppliers: dict[str, Callable[[], Columns]] = {
            "head_requests": requests.head_requests,
            "edited_operand": self._edited_operands,
            "edited_use": self._edited_uses,
            "erased_definition": self._erased_definitions,
            "new_block_rank": lambda: _ranked(self.keys.made["Block"], self.keys.naming_order),
            "code_rank": lambda: _ranked(self._crowded, self.keys.order),
        }
        self.suppliers |= {action: functools.partial(requests.columns, action) for action in requests.of_action}
        self._crowded: list[int] = []
        super().__init__(rules, inputs, self.suppliers)

    def __exit__(self, *details: object) -> None:
        super().__exit__(*details)
        self.suppliers.clear()

    def _edited_operands(self) -> Columns:
        operands = array("q")
        for batch in self.requests.batches:
            if batch.kinds[0] == "Operand":
                operands.extend(batch.columns[0])
        return operands, parents(self.inputs.index.first_operand, operands)

    def _edited_uses(self) -> Columns:
        operands, rows, lines = self._edited_operands()[0], array("q"), self.inputs.parts[0].lines
        find_rows(self.inputs.index, self.inputs.parts[0], array("q", operands), rows)
        functions = self.inputs.functions_of("Operand", array("q", operands))
        traits = gather(lines.token_traits, gather(lines.token, rows))
        is_use = [own & (TokenTrait.VIRTUAL | TokenTrait.DEFINES) == TokenTrait.VIRTUAL for own in traits]
        registers = map(virtual, functions, gather(lines.code, rows))
        return list(compress(operands, is_use)), list(compress(registers, is_use))

    def _erased_definitions(self) -> Columns:
        defined, erased = Selection(), array("q", self.requests.columns("erase")[1])
        self.inputs.functions_of("Instr", erased)  # Raises LookupError for a number that stands for nothing.
        select_definitions(self.inputs.index, self.inputs.parts[0], erased, defined)
        return [defined.key]

    def deferred(self) -> list[int]:
        """A request of each firing that overlaps an earlier one of its own rule.

        Firings take their turns in the order of their arguments, which for things in the IR is layout order.
        """
        wishes: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
        some_request = {}
        for topic, request, _, wish in self.rows("contender"):
            firing = self.requests.firing(request)
            wishes[firing].append((topic, wish))
            some_request[firing] = request
        granted: dict[tuple[int, int], int] = {}
        deferred = []
        for firing in sorted(wishes, key=self._turn):
            owner = firing[0]
            if any(granted.get((owner, topic), wish) != wish for topic, wish in wishes[firing]):
                deferred.append(some_request[firing])
            else:
                granted |= {(owner, topic): wish for topic, wish in wishes[firing]}
        return deferred

    def _turn(self, firing: tuple[int, int]) -> tuple[object, ...]:
        owner, row = firing
        heads = self.requests.firings[owner].heads
        arguments = [
            (kind, column[row]) for head in heads for kind, column in zip(head.kinds, head.columns, strict=True)
        ]
        return owner, self.keys.flattened(arguments)

    def placements(self) -> list[tuple[int, str, int, int, int, int]]:
        """The rows of `put`, by request."""
        self._crowded = self.values("crowded_code")
        return sorted(self.rows("put"))


def _ranked(keys: Sequence[int], order: Callable[[int], tuple[object, ...]]) -> Columns:
    return sorted(keys, key=order), range(len(keys))


def decide(rules: EditRules, inputs: Inputs, firings: list[Firings], repeats: bool) -> Decision:
    """Drop the firings that a higher priority contradicts. Raises `Error` if the others cannot all be applied.

    In a phase that `repeats`, the firings of one rule that overlap wait for later rounds.
    """
    decision = Decision(rules, inputs, Requests(inputs, firings))
    while overruled := decision.values("overruled") or (decision.deferred() if repeats else []):
        with decision:
            decision = Decision(rules, inputs, decision.requests.without(overruled))
    requests = decision.requests
    requests.homes = {block: home for block, _, home in decision.rows("home")}
    for relation, problem in (("contradiction", "contradict each other"), ("unordered", "have no order")):
        if pairs := decision.rows(relation):
            second, first = requests.earliest([(second, first) for first, second in pairs])
            raise _conflict(requests, problem, first, second)
    requests.refuse_any(decision.rows("unfit"))
    requests.locate()
    return decision


def _conflict(requests: Requests, problem: str, earlier: int, later: int) -> Error:
    first, second = sides = sorted(map(requests.batch, (earlier, later)), key=lambda batch: batch.rule.place)
    advice = _OVERLAP if first.rule == second.rule else "give one a higher priority"
    message = f"{first.name} by {first.rule} and {second.name} by {second.rule} {problem} here; {advice}"
    notes = dict.fromkeys((side.rule.place, f"asks for {side.name}") for side in sides)
    return Error.at(requests.place(later), message, *notes)
