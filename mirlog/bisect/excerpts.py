"""Words what `mirlog bisect` has found: the findings or rows that a pass changed, and the lines it edited near them."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..api import Symptom, diff_hunks
from ..engine import plural
from ..ir import Module
from .search import Change

_SHOWN = 3
"""How many of the symptoms that a pass adds are shown, and how many of those that it removes."""
_CONTEXT = 3
_COLUMNS = 160
_HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)")


class _Code(NamedTuple):
    """The lines of a function's body, and the number of the first in its module."""

    first: int
    lines: list[str]
    is_mir: bool


class _DiffLine(NamedTuple):
    """`old` and `new` are the numbers that the line has, or would have, in the two modules."""

    text: str
    old: int
    new: int


def headline(change: Change, noun: str) -> str:
    if not change.name:
        return f"the input has {plural(change.remaining, noun)}"
    deeds = [("adds", change.added), ("removes", change.removed)]
    done = " and ".join(f"{verb} {plural(len(symptoms), noun)}" for verb, symptoms in deeds if symptoms)
    return f"{change.name} {done}, which leaves {change.remaining}"


def details(change: Change, whole_diffs: bool) -> Iterator[str]:
    """The first few symptoms, each with the edit nearest to it, or else all with the diffs of their functions."""
    bodies = functools.cache(lambda name: (_code(change.before, name), _code(change.after, name)))
    for sign, symptoms in (("+", change.added), ("-", change.removed)):
        shown = symptoms if whole_diffs else symptoms[:_SHOWN]
        for symptom in shown:
            where = f"@{symptom.function}: " if symptom.function and f"@{symptom.function}" not in symptom.text else ""
            yield f"  {sign} {where}{symptom.text}"
            if symptom.function and not whole_diffs:
                lines = _excerpt(*bodies(symptom.function), symptom, is_new=sign == "+")
                yield from (f"      {_shortened(line)}".rstrip() for line in lines)
        if len(symptoms) > len(shown):
            yield f"  {sign} and {len(symptoms) - len(shown)} more"

    if whole_diffs:
        names = dict.fromkeys(symptom.function for symptom in change.added + change.removed)
        for name in [function.name for function in change.after.functions if "" in names or function.name in names]:
            if diff := _diff(*bodies(name)):
                yield from (f"--- @{name} before {change.name}", f"+++ @{name} after {change.name}")
                yield from (line.text for line in diff)


def _code(module: Module, name: str) -> _Code:
    start = next((function.line for function in module.functions if function.name == name), None)
    if start is None:
        return _Code(1, [], False)
    lines = module.text().split("\n")[start - 1 :]
    is_mir = lines[0].startswith("name:")
    end = next(number for number, line in enumerate(lines) if line == ("..." if is_mir else "}"))
    body = next(number + 1 for number, line in enumerate(lines) if line.startswith("body:")) if is_mir else 0
    return _Code(start + body, lines[body:end], is_mir)


def _diff(old: _Code, new: _Code) -> list[_DiffLine]:
    """The diff of two bodies. It is empty if one is LLVM IR and the other MIR."""
    if old.is_mir != new.is_mir:
        return []
    diff = []
    old_number = new_number = 0
    old_text = "".join(f"{line}\n" for line in old.lines)
    new_text = "".join(f"{line}\n" for line in new.lines)
    for text in diff_hunks(old_text, new_text):
        if hunk := _HUNK.match(text):
            old_number = old.first + int(hunk[1]) - 1
            new_number = new.first + int(hunk[2]) - 1
        diff.append(_DiffLine(text, old_number, new_number))
        if text[0] in " -":
            old_number += 1
        if text[0] in " +":
            new_number += 1
    return diff


def _excerpt(old: _Code, new: _Code, symptom: Symptom, is_new: bool) -> list[str]:
    """The edit that is nearest to the symptom's line, after that line itself if the edit does not show it."""
    code, foreign = (new, "-") if is_new else (old, "+")
    diff = _diff(old, new)
    distances = [abs((line.new if is_new else line.old) - symptom.line) for line in diff]
    edits = [index for index, line in enumerate(diff) if line.text[0] in "+-"]

    shown: list[int] = []
    if edits:
        nearest = min(edits, key=lambda index: (distances[index], diff[index].text[0] == foreign))
        first = last = nearest
        while nearest - first < _CONTEXT and diff[first - 1].text[0] != "@":
            first -= 1
        while last - nearest < _CONTEXT and last + 1 < len(diff) and diff[last + 1].text[0] != "@":
            last += 1
        shown = list(range(first, last + 1))

    lines = [diff[index].text for index in shown]
    has_own_line = any(distances[index] == 0 and diff[index].text[0] != foreign for index in shown)
    if has_own_line or symptom.line < code.first:
        return lines
    own = f" {code.lines[symptom.line - code.first]}"
    return [own, "...", *lines] if lines else [own]


def _shortened(line: str) -> str:
    return line if len(line) <= _COLUMNS else f"{line[:_COLUMNS]} …"
