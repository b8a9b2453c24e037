import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

pytest.register_assert_rewrite("agreement", "llvm")

ROOT = Path(__file__).parent.parent
os.environ.setdefault("MIRLOG_CACHE", str(ROOT / "build" / "cache"))
os.environ["MIRLOG_TARGETS"] = str(ROOT / "build" / "no-added-tables")
os.environ["XDG_STATE_HOME"] = str(ROOT / "build" / "state")


def pytest_addoption(parser):
    parser.addoption("--corpus", type=Path, help="also run tests/corpus, on a folder built by bench/make_corpus.py")


def pytest_ignore_collect(collection_path, config):
    return True if collection_path.name == "corpus" and not config.getoption("corpus") else None
