"""Defines `mirlog.to_pydatalog`, which hands tables, such as the answers of a query, to pyDatalog.

pyDatalog is a separate library for logic queries that are written in Python. This is for callers who would rather go on
with that. Datalog calls a table a relation or a predicate, and each of its rows a fact.
"""

from collections.abc import Iterable, Mapping
from typing import Any


def to_pydatalog(relations: Mapping[str, Iterable[Iterable[Any]]]) -> None:
    """Assert each row as a fact of the predicate of its relation's name. Things in the IR stay `Entity` values."""
    try:
        from pyDatalog import pyDatalog
    except ImportError as error:
        raise ImportError("this needs pyDatalog: pip install pyDatalog") from error
    for name, rows in relations.items():
        for row in rows:
            pyDatalog.assert_fact(name, *row)
