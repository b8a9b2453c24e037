"""A file as rows of the tables."""

import functools
import hashlib
import itertools
import operator
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import sqlite_utils

from ..api import decode_module
from ..engine import ANSWER, Program
from ..ir import CERTAIN, AllFacts, Locator, Token
from ..language import request
from .cache import Extract
from .connection import storable, this_mirlog
from .records import StoredFile

TABLES = ("functions", "blocks", "instructions", "operands")

_ALIASES = "operand_physical(X, R), operand_token(X, _T), !token_physical(_T, R)"
"""The operands that the shipped rules take for another register than they name."""

_INSERT_OPERAND = """
INSERT INTO operands
SELECT id, instruction, function, position, kind, text, flags, CASE WHEN kind IN ('physical', 'virtual') THEN text END,
       nullif(part, ''), is_def, CASE kind WHEN 'imm' THEN value END, CASE kind WHEN 'block' THEN value END
FROM (SELECT ? AS id, ? AS instruction, ? AS function, ? AS position,
             ? AS kind, ? AS text, ? AS flags, ? AS part, ? AS is_def, ? AS value)
"""
"""SQL makes the NULLs, as Python's sqlite3 is slow to pass a None."""

_flatten = itertools.chain.from_iterable


def write_file(
    connection: sqlite3.Connection, id: int | None, path: str, location: str, data: bytes, options: Mapping[str, str]
) -> StoredFile:
    """Without an `id`, the file gets a new one."""
    module = decode_module(data, path, **options)
    new, *firsts = (
        connection.execute(f"SELECT ifnull(max(id), 0) + 1 FROM {t}").fetchone()[0] for t in ("files", *TABLES)
    )
    extract = Extract(module, id or new)
    language = next((function.form for function in module.functions), "mir" if ".mir" in path else "ll")
    identity = id or new, path, location, hashlib.sha256(data).hexdigest(), language
    target = options["mcpu"], options["mattr"], options["mtriple"]
    file = StoredFile._make([*identity, *target, *extract.sizes, *firsts, this_mirlog()])
    database = sqlite_utils.Database(connection, recursive_triggers=False, execute_plugins=False)
    database.table("files").insert(file._replace(path=storable(path))._asdict())
    source = {"file_id": file.id, "name": os.fsencode(path), "size": len(data), "data": zlib.compress(data, 3)}
    database.table("sources").insert(source)
    packed = ({"relation": relation, "file_id": file.id, "data": blob} for relation, blob in extract.packed())
    database.table("cache").insert_all(packed)
    _insert_rows(connection, file, extract.facts)
    return file


def delete_file(connection: sqlite3.Connection, file: StoredFile) -> None:
    for table, column in [("files", "id"), ("sources", "file_id"), ("cache", "file_id")]:
        connection.execute(f"DELETE FROM {table} WHERE {column} = ?", [file.id])
    for table, first, size in zip(TABLES, file.first_ids, file.sizes, strict=True):
        connection.execute(f"DELETE FROM {table} WHERE id >= ? AND id < ?", (first, first + size))
    ends = file.first_block, file.first_block + file.blocks
    connection.execute("DELETE FROM edges WHERE from_id >= ? AND from_id < ?", ends)


def _insert_rows(connection: sqlite3.Connection, file: StoredFile, facts: AllFacts) -> None:
    """Millions of rows go through here, so they bypass sqlite-utils, which makes a dictionary of each."""
    rows = _Rows(file, facts)
    for table, width in [("functions", 7), ("blocks", 5), ("edges", 4), ("instructions", 6)]:
        connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * width)})", getattr(rows, table)())
    connection.executemany(_INSERT_OPERAND, rows.operands())
    connection.executemany("UPDATE operands SET register = ? WHERE id = ?", rows.aliases())


@functools.cache
def _aliases() -> Program:
    return Program(request((), None, _ALIASES))


class _Rows:
    def __init__(self, file: StoredFile, facts: AllFacts) -> None:
        self._file, self._facts = file, facts
        self._functions = list(enumerate(facts.functions, file.first_function))
        self._block_ids = [
            {block.number: id for id, block in enumerate(function.blocks, file.first_block + first)}
            for function, first in zip(facts.functions, facts.first_block, strict=False)
        ]

    def functions(self) -> Iterator[tuple[Any, ...]]:
        for id, f in self._functions:
            texts = map(storable, (f.target.name, f.subtarget.cpu))
            yield id, self._file.id, storable(f.name), f.line, *texts, not f.unknown_edges

    def blocks(self) -> Iterator[tuple[Any, ...]]:
        for (id, function), ids in zip(self._functions, self._block_ids, strict=True):
            for position, block in enumerate(function.blocks):
                yield ids[block.number], id, position, storable(function.label(block)), block.lines[0]

    def edges(self) -> Iterator[tuple[Any, ...]]:
        for function, ids in zip(self._facts.functions, self._block_ids, strict=True):
            for block in function.blocks:
                for position, (to, chance) in enumerate(block.edges):
                    yield ids[block.number], position, ids[to], chance / CERTAIN

    def instructions(self) -> Iterator[tuple[Any, ...]]:
        ids = itertools.count(self._file.first_instruction)
        for block_id, block in enumerate(self._facts.blocks, self._file.first_block):
            for position, (each, at) in enumerate(zip(block.instructions, block.positions(), strict=True)):
                text = storable(each.text.strip(" \t\r\0"))
                yield next(ids), block_id, position, storable(each.opcode), block.lines[at], text

    def operands(self) -> Iterator[tuple[Any, ...]]:
        return _flatten(map(self._operands_of, range(len(self._functions))))

    def _operands_of(self, number: int) -> Iterable[tuple[Any, ...]]:
        facts, file = self._facts, self._file
        first, end = (facts.first_instruction[facts.first_block[n]] for n in (number, number + 1))
        lists = [instruction.operands for instruction in facts.instructions[first:end]]
        counts, tokens = list(map(len, lists)), list(_flatten(lists))
        ids = itertools.count(file.first_operand + facts.first_operand[first])
        owners = _flatten(map(itertools.repeat, itertools.count(file.first_instruction + first), counts))
        places = zip(ids, owners, itertools.repeat(file.first_function + number), _flatten(map(range, counts)))
        described = {token: _describe(token, self._block_ids[number]) for token in set(tokens)}
        return map(operator.add, places, map(described.__getitem__, tokens))

    def aliases(self) -> list[tuple[str, int]]:
        locator = Locator(self._facts)
        with _aliases().evaluate(self._facts) as relations:
            return [(locator.register(r), self._file.first_operand + x) for x, r in relations.rows(ANSWER)]


def _describe(token: Token, block_ids: Mapping[int, int]) -> tuple[Any, ...]:
    kind = "other" if token.kind == "trailer" else token.kind
    value = block_ids[token.value] if kind == "block" else token.value
    return kind, storable(token.name), " ".join(token.flags), token.sub_register, int("def" in token.flags), value
