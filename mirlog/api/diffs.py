"""Makes the unified diffs that show how IR has changed, as for `mirlog rewrite --diff`, `compare` and `bisect`.

It uses patience diff, because difflib alone takes quadratic time on IR, whose lines repeat endlessly. `mirlog validate`
uses the same matching to pair the instructions of two versions of a function.
"""

import bisect
import difflib
import itertools
from collections import Counter
from collections.abc import Container, Hashable, Iterator, Sequence

_CONTEXT = 3
_MOST_PAIRS = 250_000
"""Two runs of lines with nothing to anchor them are matched up only if they make no more pairs than this."""

Match = tuple[int, int, int]
"""Where a run of equal lines starts on each side, and its length."""


class _PatienceDiff(difflib.SequenceMatcher[str]):
    """Patience diff, with difflib's grouping into hunks."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__()
        self._old = old
        self._new = new

    def get_matching_blocks(self) -> list[difflib.Match]:
        merged: list[difflib.Match] = []
        for run in map(difflib.Match._make, sorted(matching_runs(self._old, self._new))):
            if merged and _continues(run, merged[-1]):
                merged[-1] = merged[-1]._replace(size=merged[-1].size + run.size)
            elif run.size:
                merged.append(run)
        return [*merged, difflib.Match(len(self._old), len(self._new), 0)]


def _continues(run: difflib.Match, previous: difflib.Match) -> bool:
    return run.a == previous.a + previous.size and run.b == previous.b + previous.size


def matching_runs(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[Match]:
    """The runs of items that two sequences have in common, in no particular order."""
    pending = [(0, len(old), 0, len(new))]
    while pending:
        a, a_end, b, b_end = pending.pop()
        most = min(a_end - a, b_end - b)
        head = next((n for n in range(most) if old[a + n] != new[b + n]), most)
        tail = next((n for n in range(most - head) if old[a_end - 1 - n] != new[b_end - 1 - n]), most - head)
        yield from ((a, b, head), (a_end - tail, b_end - tail, tail))
        if head + tail == most:
            continue
        a += head
        b += head
        left = old[a : a_end - tail]
        right = new[b : b_end - tail]
        if anchors := _anchors(left, right):
            for (left_start, right_start), (left_end, right_end) in itertools.pairwise(
                [(0, 0), *anchors, (len(left), len(right))]
            ):
                pending.append((a + left_start, a + left_end, b + right_start, b + right_end))
        elif len(left) * len(right) <= _MOST_PAIRS:
            blocks = difflib.SequenceMatcher(None, left, right, autojunk=False).get_matching_blocks()
            yield from ((a + i, b + j, length) for i, j, length in blocks)


def _anchors(left: Sequence[Hashable], right: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The longest chain of lines that each side has just once, and both in the same order, as pairs of positions.

    This is a longest increasing subsequence, found by patience sorting.
    """
    in_left, in_right = Counter(left), Counter(right)
    places = {line: j for j, line in enumerate(right) if in_right[line] == 1 == in_left[line]}
    ends: list[int] = []
    links: dict[int, tuple[int, int]] = {}
    for i, line in enumerate(left):
        if (j := places.get(line)) is not None:
            length = bisect.bisect(ends, j)
            links[j] = i, ends[length - 1] if length else -1
            ends[length : length + 1] = [j]
    chain = []
    last = ends[-1] if ends else -1
    while last >= 0:
        position, previous = links[last]
        chain.append((position, last))
        last = previous
    return chain[::-1]


def diff_hunks(old: str, new: str, headings: Container[str] = ()) -> Iterator[str]:
    """The lines of a unified diff, without the two that name the files, and without their line ends.

    Each hunk is titled with the last of the `headings` above its first change.
    """
    before, after = _lines(old), _lines(new)
    places = [number for number, line in enumerate(before) if line in headings] if headings else []
    for group in _PatienceDiff(before, after).get_grouped_opcodes(_CONTEXT):
        first_change, old_start, old_unchanged_end, new_start, _ = group[0]
        _, _, old_end, _, new_end = group[-1]
        changed_at = old_unchanged_end if first_change == "equal" else old_start
        above = bisect.bisect(places, changed_at - 1)
        title = f" {before[places[above - 1]].strip()}" if above else ""
        yield f"@@ -{_extent(old_start, old_end)} +{_extent(new_start, new_end)} @@{title}"
        for change, i, i_end, j, j_end in group:
            if change == "equal":
                yield from (" " + line for line in before[i:i_end])
            else:
                yield from ("-" + line for line in before[i:i_end])
                yield from ("+" + line for line in after[j:j_end])


def _lines(text: str) -> list[str]:
    *lines, last = text.split("\n")
    return [*lines, f"{last}\n\\ No newline at end of file"] if last else lines


def _extent(start: int, end: int) -> str:
    """A range of lines as a hunk's header has it. An empty range is placed at the line before it."""
    if end - start == 1:
        return str(end)
    first = start + 1 if end > start else start
    return f"{first},{end - start}"


def unified_diff(name: str, old: str, new: str) -> str:
    body = "".join(f"{line}\n" for line in diff_hunks(old, new))
    tab = "\t" if " " in name else ""  # It tells patch where the name ends.
    return body and f"--- {name}{tab}\n+++ {name}{tab}\n{body}"
