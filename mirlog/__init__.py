"""Query and rewrite LLVM IR and Machine IR with Datalog rules. docs/python.md describes this API."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .bridge import to_pydatalog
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
    from .store.database import Database
    from .workbench.steps import Step

__all__ = [
    "Answers",
    "Checker",
    "Database",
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
    "to_pydatalog",
]

_HOMES = {
    "Answers": "queries",
    "Checker": "checks",
    "Database": "store.database",
    "Datalog": "datalog",
    "Diagnostic": "engine.diagnostics",
    "Entity": "spelling",
    "Error": "engine.diagnostics",
    "Limits": "engine.run.arena",
    "Module": "ir.model",
    "Pipeline": "passes",
    "Query": "queries",
    "Rewrite": "passes",
    "Span": "engine.diagnostics",
    "Step": "workbench.steps",
    "Variant": "engine.run.values",
    "parse": "modules",
    "read": "modules",
    "to_pydatalog": "bridge",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that a command loads only what it needs."""
    if name not in _HOMES:
        raise AttributeError(f"module 'mirlog' has no attribute '{name}'")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)
