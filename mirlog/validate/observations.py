"""Compares what the old and the new version of a function have done on one input, and words the first difference.

`mirlog validate` looks for miscompiles by interpreting both versions, and search.py judges each pair of runs here.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .lists import refines
from .machine import Ending, Event, Machine
from .types import Value

_RETURN = "the return"
_OVER = (Ending.FINISHED, Ending.UNDEFINED, Ending.ENDLESS)


class Difference(NamedTuple):
    """`seen` gives what a run shows at the point of the difference. `event` is its position, if it is an event."""

    text: str
    seen: Callable[[Machine], Any]
    event: int | None = None


def first_difference(old: Machine, new: Machine) -> Difference | None:
    """Of a run that was cut off, only the events so far count."""
    for position, (before, after) in enumerate(zip(old.events, new.events, strict=False)):
        if before != after and (found := _in_event(position, before, after, old)):
            return found
    position = min(len(old.events), len(new.events))
    if len(new.events) > position and old.ending is Ending.FINISHED:
        return Difference(
            f"only the new version has {_shown_event(new.events[position], new)}", _count_events, position
        )
    if old.ending is Ending.FINISHED and new.ending is Ending.UNDEFINED:
        return Difference(f"the new version {new.cause}, which is undefined behaviour", _ending)
    if old.ending is Ending.FINISHED and new.ending is Ending.ENDLESS:
        return Difference("the old version ends, and the new one loops for ever", _ending)
    if new.is_at_the_end and [what for what, _ in old.events[position:]] == [_RETURN]:
        return None
    if len(old.events) > position and new.ending in (*_OVER, Ending.DEAD_END):
        text = f"only the old version has {_shown_event(old.events[position], old)}"
        return Difference(text, lambda run: _lanes(run.events[position : position + 1]), position)
    if old.ending is Ending.FINISHED and new.ending is Ending.FINISHED:
        return _in_result(old, new) or _in_memory(old, new)
    return None


def _count_events(run: Machine) -> int:
    return len(run.events)


def _ending(run: Machine) -> Ending:
    return run.ending


def _lanes(events: Sequence[Event]) -> list[tuple[str, list[Any]]]:
    return [(what, [row[0] for row in rows]) for what, rows in events]


def _in_event(position: int, old: Event, new: Event, machine: Machine) -> Difference | None:
    def events(run: Machine) -> list[Event]:
        return run.events[position : position + 1]

    if _lanes([old]) != _lanes([new]) or len(old[1][0]) != len(new[1][0]):
        text = f"the old version has {_shown_event(old, machine)}, and the new one {_shown_event(new, machine)}"
        return Difference(text, lambda run: _lanes(events(run)), position)
    cells = ((row, column) for row in range(len(old[1])) for column in range(1, len(old[1][0])))
    if not (cell := next(((r, c) for r, c in cells if not refines(old[1][r][c], new[1][r][c])), None)):
        return None
    number, index = cell
    before, after = old[1][number], new[1][number]
    lane = f" in lane {before[0]}" if before[0] is not None and len(machine.all_lanes) > 1 else ""
    text = f"{old[0]}{lane} has ({shown_list(before[1:])}) in the old version, and ({shown_list(after[1:])}) in the new"
    return Difference(
        text, lambda run: [row[index:][:1] for _, rows in events(run) for row in rows[number:][:1]], position
    )


def _in_result(old: Machine, new: Machine) -> Difference | None:
    if refines(old.result, new.result):
        return None
    path, before, after = [], old.result, new.result
    while type(before) is tuple and type(after) is tuple and len(before) == len(after):
        path.append(next(n for n in range(len(before)) if not refines(before[n], after[n])))
        before, after = before[path[-1]], after[path[-1]]

    def seen(run: Machine) -> Value:
        value = run.result
        for index in path:
            value = value[index] if value else None
        return value

    return Difference(f"the old version returns {shown(old.result)}, and the new one {shown(new.result)}", seen)


def _in_memory(old: Machine, new: Machine) -> Difference | None:
    if old.memory.written == new.memory.written:
        return None
    for address in sorted(old.memory.written.keys() | new.memory.written.keys()):
        before, after = old.memory.final_byte(address), new.memory.final_byte(address)
        if not refines(before, after):
            text = f"the old version leaves {shown(before)} in the byte at {address:#x}, and the new one {shown(after)}"
            return Difference(text, lambda run, address=address: run.memory.final_byte(address))  # type: ignore[misc]
    return None


def shown(value: Value) -> str:
    if value is None:
        return "poison"
    if isinstance(value, tuple):
        return f"[{shown_list(value)}]"
    return value if isinstance(value, str) else str(int(value)) if value < 4096 else hex(value)


def shown_list(values: Sequence[Value]) -> str:
    return ", ".join(map(shown, values))


def _shown_event(event: Event, machine: Machine) -> str:
    what, rows = event
    return (
        what
        if rows[0][0] is None or len(machine.all_lanes) == 1
        else f"{what} in the lanes {sum(1 << row[0] for row in rows):#x}"
    )
