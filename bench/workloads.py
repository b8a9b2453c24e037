"""The facts for each program in bench/programs: seeded random graphs, or relations of the corpus."""

import functools
import random
from collections.abc import Callable, Iterable
from pathlib import Path

import mirlog

Facts = dict[str, Iterable[tuple[object, ...]]]


def _rows(rng: random.Random, count: int, *sizes: int) -> list[tuple[object, ...]]:
    return [tuple(rng.randrange(size) for size in sizes) for _ in range(count)]


def _alias(rng: random.Random) -> Facts:
    """Many functions of 40 variables each."""
    sizes = {"assign": 34, "dereference": 22}
    pairs = {name: [(f, *row) for f in range(900) for row in _rows(rng, size, 40, 40)] for name, size in sizes.items()}
    return {name: [(f"f{f}::v{a}", f"f{f}::v{b}") for f, a, b in rows] for name, rows in pairs.items()}


RANDOM: dict[str, Callable[[random.Random], Facts]] = {
    "closure": lambda rng: {"edge": _rows(rng, 7500, 2500, 2500)},
    "same_generation": lambda rng: {"parent": [(n, rng.randrange(n)) for n in range(1, 7000)]},
    "points_to": lambda rng: {
        "allocate": _rows(rng, 900, 6000, 900),
        "assign": _rows(rng, 6000, 6000, 6000),
        "load": _rows(rng, 1400, 6000, 6000, 6),
        "store": _rows(rng, 1400, 6000, 6, 6000),
    },
    "alias": _alias,
    "call_strings": lambda rng: {"call": [(f % 5000, f, rng.randrange(5000)) for f in range(40_000)]},
    "neighbourhoods": lambda rng: {"edge": _rows(rng, 450_000, 20_000, 20_000)},
    "triangles": lambda rng: {"edge": _rows(rng, 400_000, 8000, 8000)},
}

_QUERIES = {
    "edge": "edge(_A, _B)",
    "entry": "entry(_A)",
    "member": "entry(_A), block(_A, _F, _), block(_B, _F, _)",
    "next": "next_instr(_A, _B) ; edge(_X, _Y), block_span(_X, _, _A), block_span(_Y, _B, _)",
    "def": "def(_A, _B, _), !physical{reg: _B}",
    "use": "use(_A, _B, _), !physical{reg: _B}",
    "defines": "def(_C, _B, _), !physical{reg: _B}, instr(_C, _A, _)",
}
FROM_CORPUS = {
    "liveness": ("darktable-*", ["next", "def", "use"]),
    "reaching_definitions": ("darktable-*", ["edge", "defines"]),
    "dominators": ("[do]*", ["edge", "entry", "member"]),
}


@functools.cache
def _modules(corpus: Path, pattern: str) -> list[mirlog.Module]:
    return [mirlog.read(path) for path in sorted((corpus / "pre-lower-cf").glob(pattern))]


def _relation(corpus: Path, pattern: str, name: str) -> list[tuple[object, ...]]:
    """Everything as plain numbers. Registers are numbered in order, as an extractor would number them."""
    body = _QUERIES[name]
    columns = ", ".join(f"{c} = as(_{c}, number)" for c in "ABC" if f"_{c}" in body)
    return mirlog.Query(f"({body}), {columns}").run(_modules(corpus, pattern)).rows


def facts(program: str, corpus: Path) -> Facts:
    if program in RANDOM:
        return RANDOM[program](random.Random(program))
    pattern, names = FROM_CORPUS[program]
    relations = {name: _relation(corpus, pattern, name) for name in names}
    with_registers = relations.keys() & {"def", "use", "defines"}
    registers = sorted({int(str(row[1])) for name in with_registers for row in relations[name]})
    numbers: dict[object, int] = {register: number for number, register in enumerate(registers)}
    return {
        n: [(r[0], numbers[r[1]], *r[2:]) for r in rows] if n in with_registers else rows
        for n, rows in relations.items()
    }
