"""Writes a file of IR into the SQL tables of schema.sql, and deletes it from them, for `mirlog db add` and `remove`.

Each function, block, instruction and operand gets a row, which `mirlog sql` can read. operands.py fills the largest
table.
"""

import bisect
import functools
import itertools
import operator
import os
import sqlite3
from array import array
from collections.abc import Iterator, Mapping
from typing import Any

from isal import isal_zlib

from ..api import decode_module
from ..engine import ANSWER, Error, Program, gather
from ..ir import CERTAIN, Inputs
from ..language import request
from .cache import Extract
from .connection import storable, this_mirlog
from .operands import insert_operands
from .records import Content, StoredFile

TABLES = ("functions", "blocks", "instructions", "operands")

_ALIASES = "operand_physical(X, R), operand_token(X, _T), !token_physical(_T, R)"
"""The operands that the shipped rules take for another register than they name."""

_flatten = itertools.chain.from_iterable


def write_file(
    connection: sqlite3.Connection,
    id: int | None,
    path: str,
    location: str,
    content: Content,
    options: Mapping[str, str],
) -> StoredFile:
    """Without an `id`, the file gets a new one."""
    data, sha256 = content
    module = decode_module(data, path, **options)
    new, *firsts = (_next_id(connection, table) for table in ("files", *TABLES))
    extract = Extract(module)
    language = next((function.form for function in module.functions), "mir" if ".mir" in path else "ll")
    identity = id or new, path, location, sha256, language
    target = options["mcpu"], options["mattr"], options["mtriple"]
    file = StoredFile._make([*identity, *target, *extract.sizes, *firsts, this_mirlog()])
    marks = ", ".join("?" * len(file))
    connection.execute(
        f"INSERT INTO files ({', '.join(file._fields)}) VALUES ({marks})", file._replace(path=storable(path))
    )
    source = file.id, os.fsencode(path), len(data), isal_zlib.compress(data, 1)
    connection.execute("INSERT INTO sources (file_id, name, size, data) VALUES (?, ?, ?, ?)", source)
    packed = ((relation, file.id, blob) for relation, blob in extract.packed())
    connection.executemany("INSERT INTO cache (relation, file_id, data) VALUES (?, ?, ?)", packed)
    _insert_rows(connection, file, extract)
    return file


def _next_id(connection: sqlite3.Connection, table: str) -> int:
    (id,) = connection.execute(f"SELECT ifnull(max(id), 0) + 1 FROM {table}").fetchone()
    return int(id)


def delete_file(connection: sqlite3.Connection, file: StoredFile) -> None:
    for table, column in [("files", "id"), ("sources", "file_id"), ("cache", "file_id")]:
        connection.execute(f"DELETE FROM {table} WHERE {column} = ?", [file.id])
    for table, first, size in zip(TABLES, file.first_ids, file.sizes, strict=True):
        connection.execute(f"DELETE FROM {table} WHERE id >= ? AND id < ?", (first, first + size))
    ends = file.first_block, file.first_block + file.blocks
    connection.execute("DELETE FROM edges WHERE from_id >= ? AND from_id < ?", ends)


def _insert_rows(connection: sqlite3.Connection, file: StoredFile, extract: Extract) -> None:
    if not file.functions:
        return
    rows = _Rows(file, extract)
    for table, width in [("functions", 7), ("blocks", 5), ("edges", 4), ("instructions", 6)]:
        connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * width)})", getattr(rows, table)())
    insert_operands(connection, file, extract.facts)
    connection.executemany("UPDATE operands SET register = ? WHERE id = ?", rows.aliases())


@functools.cache
def _aliases() -> Program:
    return Program(request((), None, _ALIASES))


class _Rows:
    def __init__(self, file: StoredFile, extract: Extract) -> None:
        self._file = file
        self._extract = extract
        self._facts = extract.facts
        self._index = extract.facts.index
        self._lines = extract.facts.parts[0].lines
        self._unsure = {number for number in range(file.functions) if not _has_all_edges(self._facts, number)}

    def functions(self) -> Iterator[tuple[Any, ...]]:
        for number, function in enumerate(self._facts.functions):
            texts = map(storable, (function.target.name, function.subtarget.cpu))
            id = self._file.first_function + number
            yield id, self._file.id, storable(function.name), function.line, *texts, number not in self._unsure

    def _places(self, kind: str, first_parent: int) -> tuple[Iterator[int], Iterator[int]]:
        """For each thing of a kind, the id of what it is in, and its position there."""
        firsts = self._facts.firsts(kind)
        counts = list(map(operator.sub, firsts[1:], firsts))
        return _flatten(map(itertools.repeat, itertools.count(first_parent), counts)), _flatten(map(range, counts))

    def blocks(self) -> Iterator[tuple[Any, ...]]:
        file = self._file
        labels = map(storable, self._facts("block_label")[1])
        origins = self._extract.origins(self._index.block_start)
        return zip(itertools.count(file.first_block), *self._places("Block", file.first_function), labels, origins)

    def edges(self) -> Iterator[tuple[Any, ...]]:
        edges = self._facts.edges
        first = self._file.first_block
        index = self._index
        positions = {*edges.unknown_ends, *edges.unknown_branches}
        guessed = {bisect.bisect(index.block_start, position) - 1 for position in positions}
        guessed = {block for block in guessed if index.block_function[block] in self._unsure}
        for source, rank, target, chance in zip(edges.source, edges.rank, edges.target, edges.probability, strict=True):
            if source not in guessed:
                yield first + source, rank, first + target, chance / CERTAIN

    def instructions(self) -> Iterator[tuple[Any, ...]]:
        file, index = self._file, self._index
        opcodes = map([storable(head.opcode) for head in self._facts.heads].__getitem__, index.head)
        texts = self._texts(gather(index.line_at, index.position))
        places = self._places("Instr", file.first_block)
        return zip(
            itertools.count(file.first_instruction), *places, opcodes, self._extract.origins(index.position), texts
        )

    def _texts(self, lines: "array[int]") -> Iterator[str]:
        """Nearly always each is one line of the file, and then they can be decoded at once."""
        texts = storable(self._lines.joined(lines)).split("\n")[:-1]
        if len(texts) != len(lines) or not self._lines.end_in_newlines(lines):
            texts = [storable(self._lines.part(line)) for line in lines]
        return map(str.strip, texts, itertools.repeat(" \t\r\n"))

    def aliases(self) -> list[tuple[str, int]]:
        with _aliases().evaluate(self._facts) as relations:
            first = self._file.first_operand
            return [(self._facts.register(register), first + operand) for operand, register in relations.rows(ANSWER)]


def _has_all_edges(facts: Inputs, function: int) -> bool:
    try:
        facts.require_edges([function])
    except Error:
        return False
    return True
