"""Converts the various forms in which Python callers may give IR, rule files and facts.

Every public class takes them through this module, so that all accept the same paths, lists and data frames.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..engine import Facts, Misuse, Program, StrPath, display
from ..ir import Module
from .inputs import find_inputs, names_one_file
from .reading import read

Modules = Module | StrPath | Iterable[Module | StrPath]
"""A module, the path of a file or a folder, a glob, or a list of these."""


def read_all(source: Modules, *, mcpu: str = "", mattr: str = "", mtriple: str = "") -> list[Module]:
    """The modules of a file, a folder, a glob, or a list of these. One that has been read already stays as it is."""
    modules: list[Module] = []
    for each in _as_list(source):
        if isinstance(each, Module):
            modules.append(each)
        else:
            files = find_inputs([_path_of_ir(each)])
            modules += [read(file.source, mcpu=mcpu, mattr=mattr, mtriple=mtriple) for file in files]
    return modules


def _as_list(source: object) -> list[object]:
    is_rewrite = hasattr(source, "module")  # That is a tuple, but no list of inputs.
    if isinstance(source, Iterable) and not isinstance(source, str | bytes) and not is_rewrite:
        return list(source)
    return [source]


def is_one_module(source: Modules) -> bool:
    """Whether it is a module or a file's path. A folder or a list is not, even if it has just one file."""
    return isinstance(source, Module) or (isinstance(source, str | os.PathLike) and names_one_file([source]))


def one_module(source: Modules, **target: str) -> Module:
    modules = read_all(source, **target)
    if len(modules) != 1:
        raise Misuse.of("<input>", f"this takes one module, and was given {len(modules)}")
    return modules[0]


def _path_of_ir(given: object) -> StrPath:
    if not isinstance(given, str | os.PathLike):
        hint = "; give its `module`" if hasattr(given, "module") else ""
        raise TypeError(f"expected a module, a path or a list of them, but got {type(given).__name__}{hint}")
    if isinstance(given, str) and "\n" in given and not os.path.lexists(given):
        raise Misuse.of("<input>", "a string is a path here; for the text of IR, call mirlog.parse first")
    return given


def rule_names(given: Iterable[StrPath | Sequence[StrPath]]) -> tuple[StrPath, ...]:
    """The shipped names and paths of rule files, which may come in lists."""
    names: list[Any] = []
    for each in given:
        names += each if isinstance(each, list | tuple) else [each]
    for name in names:
        if not isinstance(name, str | os.PathLike):
            raise TypeError(f"expected the name or the path of a rule file, but got {type(name).__name__}")
        if isinstance(name, str) and ":-" in name and not os.path.lexists(name):
            raise Misuse.of("<rules>", "a string is a name or a path here; give the text of rules as `text=`")
    return tuple(names)


def listed_facts(facts: Facts | None, programs: Iterable[Program]) -> dict[str, list[Sequence[Any]]]:
    """The rows of each relation as a list, which can be read more than once. They may come from a data frame."""
    if facts is None:
        return {}
    if not isinstance(facts, Mapping):
        raise TypeError(f"facts must map the names of relations to their rows, but got {type(facts).__name__}")
    columns: dict[str, list[str]] = {}
    for program in programs:
        for transfer in program.schema.transfers:
            if display(transfer.relation) in facts:
                declared = program.schema.columns[transfer.relation]
                columns[display(transfer.relation)] = [column.name for column in declared]
    return {name: _listed_rows(name, rows, columns.get(name, [])) for name, rows in facts.items()}


def _listed_rows(relation: str, rows: Any, columns: list[str]) -> list[Sequence[Any]]:
    """A data frame's columns are taken by name if it has just those of the relation, and otherwise in their order."""
    if hasattr(rows, "itertuples"):
        positions = {str(name).lower(): position for position, name in enumerate(rows.columns)}
        wanted = [name.lower() for name in columns]
        if len(rows.columns) == len(wanted) and sorted(positions) == sorted(wanted):
            rows = rows.iloc[:, [positions[name] for name in wanted]]
        return list(rows.astype(object).itertuples(index=False, name=None))  # Python's own numbers, and not NumPy's.
    if not isinstance(rows, Iterable):
        raise TypeError(f"the facts of '{relation}' must be rows, but got {type(rows).__name__}")
    listed = list(rows)
    if not all(hasattr(row, "__len__") for row in listed):
        raise TypeError(f"each fact of '{relation}' must be a row; write (value,) for a row with one column")
    return listed
