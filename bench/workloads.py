"""The facts for each program in bench/programs: seeded random graphs, or relations of the corpus."""

import functools
import random
from collections.abc import Callable, Iterable
from pathlib import Path

import mirlog

Facts = dict[str, Iterable[tuple[object, ...]]]
Generator = Callable[[random.Random, float], Facts]


def _rows(rng: random.Random, count: int, *sizes: int) -> list[tuple[object, ...]]:
    return [tuple(rng.randrange(size) for size in sizes) for _ in range(count)]


def _alias(rng: random.Random, scale: float) -> Facts:
    """Many functions of 40 variables each."""
    sizes, functions = {"assign": 34, "dereference": 22}, range(int(900 * scale))
    pairs = {name: [(f, *row) for f in functions for row in _rows(rng, size, 40, 40)] for name, size in sizes.items()}
    return {name: [(f"f{f}::v{a}", f"f{f}::v{b}") for f, a, b in rows] for name, rows in pairs.items()}


def _points_to(rng: random.Random, scale: float) -> Facts:
    variables, objects, accesses = (int(size * scale) for size in (6000, 900, 1400))
    return {
        "allocate": _rows(rng, objects, variables, objects),
        "assign": _rows(rng, variables, variables, variables),
        "load": _rows(rng, accesses, variables, variables, 6),
        "store": _rows(rng, accesses, variables, 6, variables),
    }


def _graph(nodes: int, edges: int) -> Generator:
    return lambda rng, scale: {"edge": _rows(rng, int(edges * scale), *[int(nodes * scale)] * 2)}


def _members(rng: random.Random, scale: float) -> Facts:
    return {"member": [(f"n{a}", f"n{b}") for a, b in _graph(30_000, 300_000)(rng, scale)["edge"]]}


def _calls(rng: random.Random, scale: float) -> Facts:
    functions = int(5000 * scale)
    return {"call": [(site % functions, site, rng.randrange(functions)) for site in range(8 * functions)]}


RANDOM: dict[str, Generator] = {
    "closure": _graph(2500, 7500),
    "same_generation": lambda rng, scale: {"parent": [(n, rng.randrange(n)) for n in range(1, int(7000 * scale))]},
    "points_to": _points_to,
    "alias": _alias,
    "call_strings": _calls,
    "neighbourhoods": _graph(20_000, 450_000),
    "components": _graph(100_000, 400_000),
    "qualified_names": _members,
    "triangles": _graph(8000, 400_000),
}

_QUERIES = {
    "edge": "edge(_A, _B)",
    "entry": "entry(_A), block(_A, _F, _), count : block(_, _F, _) <= 2000",
    "member": "entry(_A), block(_A, _F, _), count : block(_, _F, _) <= 2000, block(_B, _F, _)",
    "next": "next_instr(_A, _B) ; edge(_X, _Y), block_span(_X, _, _A), block_span(_Y, _B, _)",
    "def": "def(_A, _B, _), !physical{reg: _B}",
    "use": "use(_A, _B, _), !physical{reg: _B}",
    "defines": "def(_C, _B, _), !physical{reg: _B}, instr(_C, _A, _)",
}
FROM_CORPUS = {
    "liveness": ("darktable-*", ["next", "def", "use"]),
    "reaching_definitions": ("darktable-*", ["edge", "defines"]),
    "dominators": ("*", ["edge", "entry", "member"]),
}


@functools.cache
def _modules(corpus: Path, pattern: str) -> list[mirlog.Module]:
    return [mirlog.read(path) for path in sorted((corpus / "pre-lower-cf").glob(pattern))]


def _relation(corpus: Path, pattern: str, name: str) -> list[tuple[object, ...]]:
    """Everything as plain numbers. Registers are numbered in order, as an extractor would number them."""
    body = _QUERIES[name]
    columns = ", ".join(f"{c} = as(_{c}, number)" for c in "ABC" if f"_{c}" in body)
    return mirlog.Query(f"({body}), {columns}").run(_modules(corpus, pattern)).rows


def facts(program: str, corpus: Path, scale: float = 1) -> Facts:
    """`scale` changes the size of random facts."""
    if program in RANDOM:
        return RANDOM[program](random.Random(program), scale)
    pattern, names = FROM_CORPUS[program]
    relations = {name: _relation(corpus, pattern, name) for name in names}
    with_registers = relations.keys() & {"def", "use", "defines"}
    registers = sorted({int(str(row[1])) for name in with_registers for row in relations[name]})
    numbers: dict[object, int] = {register: number for number, register in enumerate(registers)}
    return {
        n: [(r[0], numbers[r[1]], *r[2:]) for r in rows] if n in with_registers else rows
        for n, rows in relations.items()
    }
