"""Looks for an input on which two versions of a function behave differently, for `mirlog validate`.

It runs both on many inputs, which it steers toward the instructions that have changed.
"""

from __future__ import annotations

import random
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from .changes import InstructionChanges
from .inputs import RunInputs
from .linking import Stretch, Version
from .listing import Listing
from .machine import Ending, Machine, Repetition, World, lanes_of
from .observations import Difference, first_difference

_FEWEST_RUNS, _MOST_RUNS = 4, 512
_STEPS_FOR_EACH_INSTRUCTION, _STEPS_FOR_EACH_FUNCTION = 10, 30_000
"""The allowance of both versions together, at an effort of 1."""
_WHILE_UNREACHED, _ONCE_ALL_REACHED = 5, 0.3
"""The multiple of it that is spent if no run reaches the change, and if the runs reach all of it."""
_WHILE_SUSPICIOUS = 8
_RUNS_TO_STOP_EARLY = 64
"""A mistake that shows only on equal values, say, takes some dozens of runs to find, even where it is reached."""
_STEPS_TO_START = 30
"""What it costs to make the inputs of a run."""
_CHAOTIC_RUNS = 32
_MOST_EXCUSED = 6


class FoundDifference(NamedTuple):
    """`steps` are enough for either version to show the difference."""

    difference: Difference
    world: World
    steps: int


@dataclass
class Findings:
    """`runs` could be compared, and `cut_off` of them did not end. `setbacks` has why the others could not."""

    runs: int = 0
    cut_off: int = 0
    old_reached: set[int] = field(default_factory=set)
    new_reached: set[int] = field(default_factory=set)
    setbacks: Counter[str] = field(default_factory=Counter)
    found: FoundDifference | None = None
    doubt: str = ""
    """Why a difference that was seen is not reported as one."""


class Sides(NamedTuple):
    """Two versions of a module, with the change in each function that differs."""

    old: Version
    new: Version
    changes: dict[str, InstructionChanges]
    has_undefined_behaviour: bool
    """Whether code that is cut off might still turn out to mean nothing, as LLVM IR may."""


def allowance_for_new(old: Machine) -> int:
    """The new version gets several times as far as the old, so it is not cut off just for being slower."""
    return 4 * old.steps + 2000 if old.ending is Ending.FINISHED else old.steps + old.steps // 8 + 20


class Search:
    def __init__(self, sides: Sides, name: str, seed: int, effort: float) -> None:
        self._sides, self._name, self._effort = sides, name, effort
        self._rng = random.Random(f"{seed} {name}")
        self._change = sides.changes[name]
        self._listing = sides.old.listings[name]
        self._size = len(self._change.kept) + len(self._change.old)
        self._constants = _constants(self._listing, sides.new.listings[name], self._change)
        self._seen: set[Stretch] = set()
        self._counted: set[Stretch] = set()
        self._compared_paths: set[tuple[frozenset[Stretch], frozenset[Stretch]]] = set()
        self._as_new = {old: new for new, old in self._change.kept.items()}
        self._promising: list[RunInputs] = []
        self._unfinished: list[RunInputs] = []
        self._suspicious: list[RunInputs] = []
        """Inputs on which the versions took different ways, though nothing showed it."""
        self._allowance = effort * (_STEPS_FOR_EACH_FUNCTION + _STEPS_FOR_EACH_INSTRUCTION * self._size)
        self._spent = self._excused = 0
        self.findings = Findings()

    def run(self) -> Findings:
        findings = self.findings
        for number in range(max(_FEWEST_RUNS, int(self._effort * _MOST_RUNS))):
            if number >= _FEWEST_RUNS and self._spent > self._allowance * self._share():
                break
            findings.found = self._try(*self._next_inputs(number))
            if findings.found:
                findings.found = self._with_one_lane(findings.found)
            if findings.found or self._excused >= _MOST_EXCUSED:
                break
        return findings

    def _unreached(self) -> int:
        changed = len(self._change.old) + len(self._change.new)
        return changed - len(self.findings.old_reached) - len(self.findings.new_reached)

    def _share(self) -> float:
        """The multiple of the allowance that is worth spending, as things stand."""
        if self._suspicious:
            return _WHILE_SUSPICIOUS
        if not self._unreached() and self.findings.runs >= _RUNS_TO_STOP_EARLY:
            return _ONCE_ALL_REACHED
        return 1 if self.findings.old_reached or self.findings.new_reached else _WHILE_UNREACHED

    def _next_inputs(self, number: int) -> tuple[RunInputs, int]:
        """Inputs, and the patience for their run."""
        rng, short = self._rng, 200 + self._size // 4
        long = max(int(self._allowance * min(1, self._share())) // 4, 2000)
        if self._suspicious and number % 2:
            return rng.choice(self._suspicious).varied(rng), long if number % 4 == 1 else short
        # Now and then a run that was cut off goes much further, for the sake of loops with a long fixed count.
        if self._unfinished and number % 8 == 7 and (self._unreached() or not self.findings.runs):
            inputs = self._unfinished.pop()
            return inputs._replace(mask=inputs.mask & -inputs.mask), long
        if self._promising and self._unreached() and number % 2 and number > 2 * _FEWEST_RUNS:
            return rng.choice(self._promising[-4:]).varied(rng), short
        return RunInputs.fresh(number, rng, self._constants, self._listing.lanes), short

    def _with_one_lane(self, found: FoundDifference) -> FoundDifference:
        inputs = found.world.inputs
        lanes = lanes_of(inputs.mask)
        simpler = (self._try(inputs._replace(mask=1 << lane), found.steps) for lane in lanes[:8] if len(lanes) > 1)
        return next(filter(None, simpler), found)

    def _run(self, version: Version, world: World, steps: int, patience: int) -> Machine:
        machine = Machine(version, world, steps)
        machine.patience = patience
        machine.run(self._name)
        self._spent += machine.steps * (6 + world.inputs.mask.bit_count()) // 8
        return machine

    def _try(self, inputs: RunInputs, patience: int) -> FoundDifference | None:
        world, findings = World(inputs), self.findings
        self._spent += _STEPS_TO_START
        old = self._run(self._sides.old, world, 3 * (patience + self._size), patience)
        steps = allowance_for_new(old)
        if not old.reached <= self._seen:
            self._seen |= old.reached
            self._promising.append(inputs)
            self._unfinished += [inputs] if old.ending is Ending.CUT_OFF else []
        if old.ending is Ending.UNDEFINED:
            findings.setbacks[f"the old version {old.cause}, which is undefined behaviour"] += 1
            return None
        if self._would_run_alike(old):
            findings.runs += 1
            return None
        new = self._run(self._sides.new, world, steps, steps)
        if old.ending is Ending.FINISHED and new.ending is Ending.CUT_OFF:
            new = Machine(self._sides.new, world, 4 * steps)
            new.watcher = Repetition()
            self._spent += new.run(self._name).steps
        if self._went_apart(old, new):
            self._suspicious.append(inputs)
        if not (difference := first_difference(old, new)):
            self._count(old, new)
        elif self._sides.has_undefined_behaviour and old.ending is not Ending.FINISHED:
            findings.setbacks[_why_unfinished(old)] += 1
        elif self._rests_on_undefined(difference, old, new, steps):
            findings.setbacks["what the old version shows depends on an undefined value"] += 1
            self._spent += _STEPS_TO_START
        elif reason := self._doubt(old, new):
            findings.doubt = f"the versions differ, but the change rests on {reason}, which has no exact model"
            self._excused += 1
        else:
            findings.runs += 1
            return FoundDifference(difference, world, steps)
        return None

    def _would_run_alike(self, old: Machine) -> bool:
        """If a change only removes instructions and the old version has met none, the new one need not be run."""
        removed = self._change.old.keys()
        if self._change.new or not removed or self._sides.has_undefined_behaviour or old.ending is Ending.NO_MODEL:
            return False
        return all(removed.isdisjoint(stretch.instructions) for stretch in old.executed)

    def _went_apart(self, old: Machine, new: Machine) -> bool:
        """Whether the new version has left out code that both have, and that the old one executed with some lane."""
        paths = frozenset(old.reached), frozenset(new.reached)
        if paths in self._compared_paths or new.ending is Ending.NO_MODEL:
            return False
        self._compared_paths.add(paths)
        in_new = {number for stretch in new.reached for number in stretch.instructions}
        # The ends of a stretch may have run without lanes, as that is where exec changes.
        middles = (each.instructions[len(each.instructions) // 2] for each in old.reached if len(each.instructions) > 6)
        return any(self._as_new[number] not in in_new for number in middles if number in self._as_new)

    def _count(self, old: Machine, new: Machine) -> None:
        """A run that did not end counts if both versions got to show something, and showed the same."""
        findings, ended = self.findings, (Ending.FINISHED, Ending.DEAD_END)
        if old.ending is Ending.FINISHED and new.ending is Ending.CUT_OFF:
            findings.doubt = f"the old version ends after {old.steps} steps, and the new one not after {new.steps}"
            self._excused += 1
            return
        if old.ending not in ended or new.ending not in ended:
            stores = list(zip(old.memory.stores, new.memory.stores, strict=False))
            has_shown = (old.events and new.events) or stores
            is_blocked = Ending.NO_MODEL in (old.ending, new.ending)
            if is_blocked or not has_shown or any(before != after for before, after in stores):
                findings.setbacks[_why_unfinished(new if new.ending is Ending.NO_MODEL else old)] += 1
                return
            findings.cut_off += 1
        findings.runs += 1
        for run, changed, reached in (
            (old, self._change.old, findings.old_reached),
            (new, self._change.new, findings.new_reached),
        ):
            for stretch in run.reached - self._counted:
                reached.update(changed.keys() & stretch.instructions)
            self._counted |= run.reached

    def _rests_on_undefined(self, difference: Difference, old: Machine, new: Machine, steps: int) -> bool:
        """Whether the old version could show something else there, or do anything at all."""
        if self._sides.has_undefined_behaviour and old.met_undefined and new.ending is not Ending.FINISHED:
            return True  # The machine does not notice a branch on undef, which LLVM may take for unreachable.
        shown = difference.seen(old)
        for number in range(_CHAOTIC_RUNS):
            again = Machine(self._sides.old, old.world, steps, random.Random(number)).run(self._name)
            self._spent += again.steps
            if again.ending is Ending.UNDEFINED or difference.seen(again) != shown:
                return True
        return False

    def _doubt(self, old: Machine, new: Machine) -> str:
        """What the model lacks among the changed instructions that these runs have executed, in any function."""
        reasons: set[str] = set()
        for side, run in enumerate((old, new)):
            doubts = run.version.listings[self._name].facts.doubts
            executed = {number for stretch in run.executed for number in stretch.instructions}
            for change in self._sides.changes.values():
                statuses = change.new if side else change.old
                for number in statuses.keys() & executed:
                    reasons.update(doubts.get((number, statuses[number]), ()))
        if not old.memory.has_aliases() and not new.memory.has_aliases():
            reasons -= self._listing.facts.alias_doubts
        elif not old.memory.may_break_tags() and not new.memory.may_break_tags():
            reasons -= self._listing.facts.tag_doubts
        return max(reasons, default="")


def _why_unfinished(run: Machine) -> str:
    return f"there is no model of {run.cause}" if run.ending is Ending.NO_MODEL else "the runs do not end"


def _constants(old: Listing, new: Listing, change: InstructionChanges) -> list[int]:
    """The numbers in the code. Those that it has more often come up more often."""
    found: Counter[int] = Counter({0: 1})
    changed = [new.facts.instructions[number] for number in change.new]
    for instruction in [*old.instructions(), *changed]:
        for kind, value, _, _ in instruction.operands:
            if kind == "number" or (kind == "constant" and value.lstrip("-").isdigit()):
                found[int(value)] += 1
    return [value for value, count in sorted(found.items()) for _ in range(count.bit_length())]
