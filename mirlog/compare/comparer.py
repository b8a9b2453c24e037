"""The public class `Comparer`, which is `mirlog compare` for Python callers."""

import itertools
import os
from collections.abc import Sequence

from ..batch import Job, plan
from ..engine import DEFAULT_LIMITS, Limits, StrPath
from ..ir import Module
from ..language import Settings
from ..llvm import Point
from .page import render_page
from .report import ComparisonReport
from .sides import Side
from .work import CompareOptions, Comparing

_KEPT = 500


class Comparison(ComparisonReport):
    def html(self) -> str:
        return render_page(self)


class Comparer:
    """Two sides, compiled. Each is a `Side`, or the names of its passes.

    `point` is "before", "after" or "instead-of", with the name of one of llc's passes. Both sides then run there, and
    are compiled to final code.
    """

    def __init__(
        self,
        a: Side | Sequence[StrPath],
        b: Side | Sequence[StrPath],
        *,
        point: tuple[str, str] | None = None,
        cycles: bool = False,
        measures: Sequence[StrPath] = (),
        settings: Settings | None = None,
        limits: Limits = DEFAULT_LIMITS,
        llc: str = "",
        llc_args: Sequence[str] = (),
        mcpu: str = "",
        mattr: str = "",
        mtriple: str = "",
    ) -> None:
        options = CompareOptions(measures, Point(*point) if point else None, cycles)
        rules = {"settings": settings or {}, "limits": limits}
        target = {"mcpu": mcpu, "mattr": mattr, "mtriple": mtriple}
        self._work = Comparing((_side(a), _side(b)), options, rules, target, (llc, llc_args))
        self.warnings = self._work.warnings

    def run(self, *inputs: Module | StrPath | Sequence[Module | StrPath]) -> Comparison:
        """On modules, files, folders and globs, one file at a time. The first that fails raises `Error`."""
        report = Comparison(self._work, _KEPT)
        listed = ([given] if isinstance(given, Module | str | os.PathLike) else given for given in inputs)
        for each in itertools.chain.from_iterable(listed):
            if isinstance(each, Module):
                jobs = [Job(each.file, data=each.text().encode(errors="surrogateescape"))]
            else:
                jobs = plan([os.fspath(each)], suffix=".s" if self._work.options.point else "")
            for job in jobs:
                report.add(self._work(job).result)
        return report


def _side(given: Side | Sequence[StrPath]) -> Side:
    side = given if isinstance(given, Side) else Side(given)  # type: ignore[arg-type]
    names = [side.names] if isinstance(side.names, str | os.PathLike) else side.names
    return side._replace(names=[os.fspath(name) for name in names])
