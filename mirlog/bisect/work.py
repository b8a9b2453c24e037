"""Does the work of `mirlog bisect` on one file, and adds up over all files what each of llc's passes changes.

What is counted is the problems that the user's check reports, or the answers to the user's query. `Bisecting` is what
the workers of mirlog.batch call for each file, so that many files can be bisected in parallel.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from ..api import Checker, Pipeline, Query, display_name, render_rows, symptom_noun
from ..batch import Done, Job
from ..engine import Error
from ..llvm import Point
from .excerpts import details, headline
from .search import Bisector, Progress


class Counts(NamedTuple):
    """What one pass does to one file."""

    name: str
    added: int
    removed: int


class Bisecting:
    """`options` are those of `Bisector`, and `spliced` makes the rule passes for a point of llc's pipeline.

    A file that is bisected `alone` is reported in detail, and shows its progress.
    """

    def __init__(
        self,
        detector: Callable[[], Checker | Query],
        spliced: tuple[Callable[[], Pipeline], Point] | None,
        options: Mapping[str, Any],
        alone: bool,
        diff: bool,
    ) -> None:
        built = detector()
        splice = None
        if spliced:
            make_passes, point = spliced
            splice = (make_passes(), point.side, point.name)
        self._bisector = Bisector(built, splice=splice, **options)
        self._alone = alone
        self._diff = diff
        self.noun = symptom_noun(built)
        self.warnings = built.warnings + (splice[0].warnings if splice else [])

    def __call__(self, job: Job) -> Done:
        name = display_name(job.source)
        lines, counts = [], []
        failure = None
        try:
            with _progress(self._alone) as progress:
                for change in self._bisector.changes(job.load(), name, progress):
                    lines.append(f"{name}: {headline(change, self.noun)}")
                    if self._alone or self._diff:
                        lines += details(change, self._diff)
                    counts.append(Counts(change.name, len(change.added), len(change.removed)))
        except Error as error:
            if not lines:
                raise
            failure = error
        if self._alone and not lines:
            lines.append(f"{name}: no pass leaves a {self.noun}")
        output = "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape")
        messages = failure.diagnostics if failure else ()
        return Done(output, messages=messages, changed=bool(counts), failed=bool(failure), result=counts)


@contextmanager
def _progress(wanted: bool) -> Iterator[Progress | None]:
    if not (wanted and sys.stderr.isatty()):
        yield None
        return
    from tqdm import tqdm

    with tqdm(unit="pass", leave=False, dynamic_ncols=True) as bar:

        def advance(settled: int, total: int) -> None:
            bar.total = total
            bar.update(settled - bar.n)

        yield advance


class Totals:
    """The symptoms that each pass adds and removes, over many files."""

    def __init__(self) -> None:
        self._added: Counter[str] = Counter()
        self._removed: Counter[str] = Counter()
        self._files: Counter[str] = Counter()

    def add(self, file: list[Counts]) -> None:
        for name, added, removed in file:
            self._added[name] += added
            self._removed[name] += removed
            self._files[name] += 1

    def _rows(self) -> list[tuple[str, int, int, int]]:
        names = [name for name, _ in self._added.most_common()]
        return [(name or "(input)", self._added[name], self._removed[name], self._files[name]) for name in names]

    def text(self) -> str:
        rows = self._rows()
        return "\n" + render_rows(["Pass", "Added", "Removed", "Files"], rows) if rows else ""

    def data(self) -> dict[str, object]:
        keys = ("added", "removed", "files")
        return {"passes": {name: dict(zip(keys, counts, strict=True)) for name, *counts in self._rows()}}
