"""Which actions contradict each other, and which of those a higher priority lets through."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ...engine import Error, Span
from .actions import PLACEMENTS, Action, Firings, Head, Rule


class _Claims(NamedTuple):
    """For each row of a head, something that it has a say in and what it wants. Claims on one thing must agree."""

    aspect: str
    things: Sequence[Hashable]
    wants: list[Hashable]


def _claims(head: Head, instruction_of: Callable[[int], int]) -> Iterator[_Claims]:
    name, _, columns = head
    subjects, rest = columns[0], columns[1:]

    def claim(aspect: str, things: Iterable[Hashable], *wanted: Sequence[Hashable], word: str = name) -> _Claims:
        wants = zip(itertools.repeat(word), *wanted) if wanted else itertools.repeat(word, len(subjects))
        return _Claims(aspect, list(things), list(wants))

    def keyed_by(count: int) -> Iterable[Hashable]:
        return zip(*columns[:count], strict=True)

    match name:
        case "erase":
            yield from (claim("text", subjects), claim("place", subjects))
        case "replace":
            yield claim("text", subjects, *rest)
        case "move_before" | "move_after" | "move_to_start" | "move_to_end":
            yield claim("place", subjects, *rest)
        case "set_opcode" | "set_predicate":
            yield from (claim("text", subjects, word="edit"), claim(name, subjects, *rest))
        case "erase_annotation":
            yield claim("text", subjects, word="edit")
        case "set_instr_flag" | "clear_instr_flag":
            yield from (claim("text", subjects, word="edit"), claim("instr flag", keyed_by(2)))
        case "set_operand" | "set_register" | "erase_operand":
            yield from (claim("text", map(instruction_of, subjects), word="edit"), claim("operand", subjects, *rest))
        case "set_flag" | "clear_flag":
            yield from (claim("text", map(instruction_of, subjects), word="edit"), claim("flag", keyed_by(2)))
        case "create_phi":
            yield claim("phi", columns[1], subjects, columns[2])
        case "set_phi_input":
            yield claim("input", keyed_by(3), columns[3])
        case "set_field":
            yield claim("field", keyed_by(2), columns[2])
        case "create_block":
            yield claim("birth", subjects, *rest)
        case "split_block":
            yield from (claim("birth", columns[1], subjects), claim("split", subjects, *rest))
        case "erase_block":
            yield claim("block", subjects)
        case "add_live_in" | "remove_live_in":
            yield claim("live-in", keyed_by(2))
        case "add_edge" | "remove_edge" | "redirect_edge" | "split_edge":
            yield claim("edge", keyed_by(2), *columns[2:])
    if name == "split_edge":
        yield claim("birth", columns[2], columns[1])
    if name in ("add_edge", "split_edge", "redirect_edge"):
        yield claim("block", columns[1 + (name == "redirect_edge")], word="keep")
    if PLACEMENTS.get(name) in ("start", "end"):
        yield claim("block", _anchors(head), word="keep")


def _anchors(head: Head) -> Sequence[Hashable]:
    return head.columns[head.name.startswith("move")]


class Conflicts:
    def __init__(self, instruction_of: Callable[[int], int], place_of: Callable[[Action], Span]) -> None:
        self._instruction_of, self._place_of = instruction_of, place_of
        self._granted: dict[str, dict[Hashable, Hashable]] = defaultdict(dict)

    def resolve(self, firings: list[Firings]) -> list[Firings]:
        """The firings that apply, highest priority first. One that a higher priority contradicts is dropped whole."""
        accepted: list[Firings] = []
        for _, group in itertools.groupby(sorted(firings, key=lambda f: -f.rule.priority), lambda f: f.rule.priority):
            equals = [each for each in (map(self._unopposed, group) if accepted else group) if each.size()]
            self._grant(equals)
            self._check_order(equals)
            accepted += equals
        return accepted

    def _claims(self, firings: Iterable[Firings]) -> Iterator[tuple[Rule, Head, _Claims]]:
        heads = ((rule, head) for rule, each in firings for head in each)
        return ((rule, head, claims) for rule, head in heads for claims in _claims(head, self._instruction_of))

    def _unopposed(self, firings: Firings) -> Firings:
        kept = [True] * firings.size()
        for _, _, (aspect, things, wants) in self._claims([firings]):
            for row in _differences(list(map(self._granted[aspect].get, things, wants)), wants):
                kept[row] = False
        return firings if all(kept) else firings.only(kept)

    def _grant(self, equals: list[Firings]) -> None:
        for rule, head, (aspect, things, wants) in self._claims(equals):
            for row in _differences(list(map(self._granted[aspect].setdefault, things, wants)), wants):
                rivals = (
                    (other, rival.action(claims.things.index(things[row])))
                    for other, rival, claims in self._claims(equals)
                    if claims.aspect == aspect and things[row] in claims.things
                )
                raise self._conflict("contradict each other", next(rivals), (rule, head.action(row)))

    def _check_order(self, equals: list[Firings]) -> None:
        """Two rules must not put different things in one place."""
        taken: dict[str, list[tuple[Rule, Head, set[Hashable]]]] = defaultdict(list)
        for rule, head in ((rule, head) for rule, heads in equals for head in heads if head.name in PLACEMENTS):
            anchors, earlier = set(_anchors(head)), taken[PLACEMENTS[head.name]]
            for other, rival, theirs in earlier:
                if other is not rule and (shared := anchors & theirs):
                    known = dict(zip(_anchors(rival), rival.actions(), strict=True))
                    for anchor, action in zip(_anchors(head), head.actions(), strict=True):
                        if anchor in shared and known[anchor] != action:
                            raise self._conflict("have no order", (other, known[anchor]), (rule, action))
            earlier.append((rule, head, anchors))

    def _conflict(self, problem: str, *sides: tuple[Rule, Action]) -> Error:
        place = self._place_of(sides[1][1])
        first, second = sides = tuple(sorted(sides, key=lambda side: side[0].place))
        advice = "give one a higher priority" if first[0] is not second[0] else "it fires twice, with different values"
        message = f"{first[1].name} by {first[0]} and {second[1].name} by {second[0]} {problem} here; {advice}"
        notes = dict.fromkeys((rule.place, f"asks for {action.name}") for rule, action in sides)
        return Error.at(place, message, *notes)


def _differences(found: list[Hashable], wants: list[Hashable]) -> list[int]:
    return [] if found == wants else [row for row, want in enumerate(wants) if found[row] != want]
