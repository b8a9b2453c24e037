"""Explains for `why` the changes that no rule of the pass has asked for.

The editor makes those by itself, to keep a function consistent with the pass's edits. That is called upkeep, and its
rules are in rules/edit.
"""

from collections.abc import Iterator, Mapping

from ...engine import NO_FUNCTORS, Functor, Supplier
from ...ir import EditEvaluation
from ..names import Speller
from .explainer import Explainer
from .spots import Spot
from .steps import Step

UPKEEP = "upkeep"
"""The name that stands for all those rules."""


class _Replay:
    def __init__(self, upkeep: EditEvaluation) -> None:
        self.program = upkeep.rules.program
        self.limits = upkeep.rules.limits
        self.names = Speller(upkeep.inputs)
        self.supply: Supplier = upkeep.supply
        self.functors: Mapping[str, Functor] = NO_FUNCTORS


def why_upkeep(upkeep: EditEvaluation, spot: Spot | None, when: str) -> Iterator[Step]:
    """The things in a proof are those of the draft, in which the round's new instructions and blocks are in place."""
    if not upkeep.decided:
        return
    replay = _Replay(upkeep)
    explainer = Explainer(replay)
    wording = explainer.wording
    for relation in upkeep.decided:
        for fact in explainer.prover.rows(relation, every=True):
            values = map(wording.decoded, fact.row, wording.types(relation))
            if not spot or any(spot.covers(replay.names, *value) for value in values):
                step = explainer.fact(fact)
                step.rule += when
                step.place = wording.place(*fact)
                yield step
