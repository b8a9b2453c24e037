"""Runs the RUN and CHECK files in this folder, as `mirlog test tests/rules` does."""

import os
from pathlib import Path

import pytest

from mirlog.cli import main
from mirlog.testing.runner import find_tests, run_test

HERE = Path(__file__).parent


@pytest.mark.parametrize("path", find_tests([HERE]), ids=lambda path: str(path.relative_to(HERE)))
def test_file(path):
    _, status, reason = run_test(path, main)
    if status == "SKIP" and not os.environ.get("MIRLOG_REQUIRE_LLVM"):
        pytest.skip(reason)
    assert status == "PASS", reason
