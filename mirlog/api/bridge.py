"""Hands relations to pyDatalog, for those who would rather query from Python."""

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
