"""Chooses how the tables of a stratum, which is a group of relations that are computed together, store their rows.

A relation's declaration and rules decide its keys, and whether it keeps only a minimum or a maximum. packing.py decides
whether one of its columns is stored as bits. The result is a `Layout` for each relation.
"""

from collections.abc import Mapping

from ..check.core import KEYED, UNPACKED, Relation
from ..schema import Type
from . import packing
from .layout import Layout
from .simplify import Simple


def choose_layouts(
    relations: list[Relation], clauses: list[Simple], types: Mapping[str, Type], earlier: Mapping[str, Layout]
) -> dict[str, Layout]:
    options = {relation.name: packable(relation, types) for relation in relations}
    if any(relation.size_limit is not None for relation in relations):  # Rows are counted after each round.
        options = {name: [] for name in options}
    packed = packing.choose(clauses, options, packing.of_atoms(clauses, earlier))
    return {relation.name: _layout(relation, packed[relation.name], types) for relation in relations}


def packable(relation: Relation, types: Mapping[str, Type]) -> list[int]:
    """The columns that could be stored as bits."""
    if relation.choices or relation.keep or _is_subsumed(relation) or UNPACKED in relation.qualifiers:
        return []
    return [n for n, column in enumerate(relation.columns) if types[column.type].kind != "float"]


def _is_subsumed(relation: Relation) -> bool:
    return bool(relation.frontier) or any(clause.head.target for clause in relation.clauses)


def _layout(relation: Relation, packed: int | None, types: Mapping[str, Type]) -> Layout:
    columns = tuple(range(len(relation.columns)))
    if packed is not None:
        return Layout.of_bits(len(columns), packed)
    if relation.keep:
        order, column = relation.keep
        widths = tuple(8 if n == column else 0 for n in columns)
        kind = types[relation.columns[column].type].kind
        return Layout(widths, (columns[:column] + columns[column + 1 :],), f"{order} {kind}", column)
    if relation.frontier:  # A row that is there already is dropped like a worse one.
        return Layout((0,) * len(columns), (), subsumable=True)
    keys = tuple(dict.fromkeys(relation.choices)) or (columns,)
    return Layout((0,) * len(columns), keys, subsumable=_is_subsumed(relation), checked=KEYED in relation.qualifiers)
