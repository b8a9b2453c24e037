"""Actions as data, and which of them contradict each other."""

import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from ..errors import IRError, Place


class New(NamedTuple):
    """A register or block that does not exist yet, by the values that rules name it with, each with its type."""

    values: tuple[tuple[str, Any], ...]

    def order(self) -> tuple[Any, ...]:
        """New things are numbered by the place in the IR of what their names hold, whatever else those hold."""
        return sort_key(sorted(self.values, key=lambda value: value[0] == "symbol"))


class Code(NamedTuple):
    """A template, and the value of each of its variables with its type."""

    text: str
    values: tuple[tuple[str, Any], ...]


def sort_key(values: Iterable[tuple[str, Any]]) -> tuple[Any, ...]:
    return tuple(
        (kind, 1, sort_key(value.values)) if type(value) in (New, Code) else (kind, 0, value) for kind, value in values
    )


class Rule(NamedTuple):
    name: str
    priority: int
    place: Place

    def __str__(self) -> str:
        return f"the rule '{self.name}'" if self.name else f"the rule at {self.place.file}:{self.place.line}"


class Action(NamedTuple):
    """`subject` is the type of the first argument."""

    name: str
    subject: str
    args: tuple[Any, ...]


class Firing(NamedTuple):
    rule: Rule
    actions: list[Action]


Request = tuple[Rule, Action]

Blame = Callable[[Rule, Action], None]
"""Is told of each action before it is carried out, so that an error can name it."""

Claim = tuple[Hashable, Hashable]
"""Something that an action has a say in, and what it wants. Claims on one thing must agree."""

_PLACEMENTS = {"insert_before": "before", "insert_after": "after", "prepend": "start", "append": "end"}
_PLACEMENTS |= {"move_before": "before", "move_after": "after", "move_to_start": "start", "move_to_end": "end"}


def placement(action: Action) -> tuple[str, Any]:
    """Where an insertion or a move goes: before or after an instruction, or to the start or end of a block."""
    return _PLACEMENTS[action.name], action.args[action.name.startswith("move")]


def _claims(action: Action, instruction_of: Callable[[int], int]) -> Iterator[Claim]:
    name, _, args = action
    subject = args[0]
    match name:
        case "erase" | "replace":
            yield ("text", subject), args[1:]
            if name == "erase":
                yield ("place", subject), None
        case "move_before" | "move_after" | "move_to_start" | "move_to_end":
            yield ("place", subject), (name, args[1])
        case "set_opcode" | "set_predicate":
            yield ("text", subject), "edit"
            yield (name, subject), args[1]
        case "erase_annotation":
            yield ("text", subject), "edit"
        case "set_field":
            yield ("field", subject, args[1]), args[2]
        case "set_phi_input":
            yield ("input", *args[:3]), args[3]
        case "create_phi":
            yield ("phi", args[1]), args
        case "set_instr_flag" | "clear_instr_flag":
            yield ("text", subject), "edit"
            yield ("instr flag", *args), name
        case "set_operand" | "set_register" | "erase_operand":
            yield ("text", instruction_of(subject)), "edit"
            yield ("operand", subject), args[1:]
        case "set_flag" | "clear_flag":
            yield ("text", instruction_of(subject)), "edit"
            yield ("flag", *args), name
        case "create_block":
            yield ("birth", subject), args[1]
        case "split_block":
            yield ("birth", args[1]), (name, subject)
            yield ("split", subject), args[1]
        case "erase_block":
            yield ("block", subject), "erase"
        case "add_live_in" | "remove_live_in":
            yield ("live-in", *args), name
        case "add_edge" | "remove_edge" | "redirect_edge" | "split_edge":
            yield ("edge", *args[:2]), (name, *args[2:])
    if name == "split_edge":
        yield ("birth", args[2]), (name, args[1])
    if name in ("add_edge", "split_edge", "redirect_edge"):
        yield ("block", args[1 + (name == "redirect_edge")]), "keep"
    if _PLACEMENTS.get(name) in ("start", "end"):
        yield ("block", placement(action)[1]), "keep"


def resolve(
    firings: list[Firing], instruction_of: Callable[[int], int], place_of: Callable[[Action], Place]
) -> list[Firing]:
    """The firings that apply, highest priority first. One that a higher priority contradicts is dropped whole."""
    granted: dict[Hashable, Hashable] = {}
    accepted: list[Firing] = []
    for _, group in itertools.groupby(sorted(firings, key=lambda f: -f.rule.priority), lambda f: f.rule.priority):
        made: dict[Hashable, tuple[Hashable, Rule, Action]] = {}
        gaps: dict[Hashable, tuple[Rule, Action]] = {}
        for firing in group:
            rule = firing.rule
            claims = [(claim, action) for action in firing.actions for claim in _claims(action, instruction_of)]
            if granted and any(granted.get(thing, want) != want for (thing, want), _ in claims):
                continue
            for (thing, want), action in claims:
                wanted, other, rival = made.setdefault(thing, (want, rule, action))
                if wanted != want:
                    raise _conflict(place_of(action), "contradict each other", (other, rival), (rule, action))
            for action in firing.actions:
                if action.name in _PLACEMENTS:
                    other, rival = gaps.setdefault(placement(action), (rule, action))
                    if other is not rule and rival != action:
                        raise _conflict(place_of(action), "have no order", (other, rival), (rule, action))
            accepted.append(firing)
        granted |= {thing: want for thing, (want, _, _) in made.items()}
    return accepted


def _conflict(place: Place, problem: str, *sides: tuple[Rule, Action]) -> IRError:
    first, second = sides = tuple(sorted(sides, key=lambda side: side[0].place))
    advice = "give one a higher priority" if first[0] is not second[0] else "it fires twice, with different values"
    message = f"{first[1].name} by {first[0]} and {second[1].name} by {second[0]} {problem} here; {advice}"
    return IRError(place, message, *dict.fromkeys((rule.place, f"asks for {action.name}") for rule, action in sides))
