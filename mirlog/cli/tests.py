"""Offers `mirlog test` to Python callers, as `run_tests`. It is in this package, as RUN lines call the command line."""

import os
from collections.abc import Iterable

from ..engine import StrPath
from ..testing import TestResult, run_each_test
from .group import main


def run_tests(paths: StrPath | Iterable[StrPath], *, update: bool = False) -> list[TestResult]:
    """Run some files with RUN and CHECK lines, or folders of them. With `update`, first write their CHECK lines."""
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    return list(run_each_test(listed, main, update))
