"""The first step of a round: which firings apply, and where what they make goes."""

from __future__ import annotations

import functools
from array import array
from collections.abc import Callable, Sequence

from ...engine import Error
from ..index import parents
from ..relations import Columns, Inputs
from .actions import Firings
from .evaluation import EditEvaluation, EditRules
from .requests import Requests


class Decision(EditEvaluation):
    """The edit rules on the IR that a pass has seen, with some of its firings."""

    def __init__(self, rules: EditRules, inputs: Inputs, requests: Requests) -> None:
        self.requests, self.keys = requests, requests.firings[0].keys
        self.suppliers: dict[str, Callable[[], Columns]] = {
            "head_requests": requests.head_requests,
            "edited_operand": self._edited_operands,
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

    def placements(self) -> list[tuple[int, str, int, int, int, int]]:
        """The rows of `put`, by request."""
        self._crowded = self.values("crowded_code")
        return sorted(self.rows("put"))


def _ranked(keys: Sequence[int], order: Callable[[int], tuple[object, ...]]) -> Columns:
    return sorted(keys, key=order), range(len(keys))


def decide(rules: EditRules, inputs: Inputs, firings: list[Firings]) -> Decision:
    """Drop the firings that a higher priority contradicts. Raises `Error` if the others cannot all be applied."""
    decision = Decision(rules, inputs, Requests(inputs, firings))
    while overruled := decision.values("overruled"):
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
    advice = "it fires twice, with different values" if first.rule == second.rule else "give one a higher priority"
    message = f"{first.name} by {first.rule} and {second.name} by {second.rule} {problem} here; {advice}"
    notes = dict.fromkeys((side.rule.place, f"asks for {side.name}") for side in sides)
    return Error.at(requests.place(later), message, *notes)
