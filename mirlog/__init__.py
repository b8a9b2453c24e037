"""Query and rewrite LLVM Machine IR with Datalog rules. docs/python.md describes this API."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .checks import Checker
    from .datalog import Datalog
    from .engine.diagnostics import Diagnostic, Error, Span
    from .engine.run.arena import Limits
    from .engine.run.values import Variant
    from .ir.model import Module
    from .modules import parse, read
    from .passes import Pipeline, Rewrite
    from .queries import Answers, Query
    from .spelling import Entity
    from .workbench.steps import Step

__all__ = [
    "Answers",
    "Checker",
    "Datalog",
    "Diagnostic",
    "Entity",
    "Error",
    "Limits",
    "Module",
    "Pipeline",
    "Query",
    "Rewrite",
    "Span",
    "Step",
    "Variant",
    "parse",
    "read",
]

_HOMES = (
    "engine.diagnostics",
    "modules",
    "engine.run.values",
    "datalog",
    "passes",
    "queries",
    "checks",
    "workbench.steps",
)


def __getattr__(name: str) -> object:
    """Import on first use, so that a command loads only what it needs."""
    for home in _HOMES if name in __all__ else ():
        if hasattr(module := importlib.import_module(f".{home}", __name__), name):
            return getattr(module, name)
    raise AttributeError(f"module 'mirlog' has no attribute '{name}'")
