"""The facts for each program in bench/programs: seeded random graphs, or relations of the corpus."""

import functools
import hashlib
import itertools
import random
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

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


def _zipf(rng: random.Random, count: int) -> Callable[[], int]:
    """Draws from so many values, the nth of which is n times as rare as the first."""
    weights, values = list(itertools.accumulate(1 / (n + 1) for n in range(count))), rng.sample(range(count), count)
    return lambda: rng.choices(values, cum_weights=weights)[0]


def _instructions(rng: random.Random, scale: float) -> Facts:
    opcode, count = _zipf(rng, 200), int(100_000 * scale)
    return {
        "instr": [(n, opcode(), rng.choice([0, 0, 0, 1, 2])) for n in range(count)],
        "next": [(n, n + 1) for n in range(count - 1)],
    }


def _defs_and_uses(rng: random.Random, scale: float) -> Facts:
    register, count = _zipf(rng, 32), int(60_000 * scale)
    return {"def": [(register(), n) for n in range(count)], "use": [(register(), n // 2) for n in range(2 * count)]}


def _copies(rng: random.Random, scale: float) -> Facts:
    count = int(10_000 * scale)
    return {"copy": _rows(rng, count, count, count), "ask": _rows(rng, count, count, count)}


def _names(rng: random.Random, scale: float) -> Facts:
    words = ["".join(rng.choices("etaoinshrdlu", k=rng.randint(3, 8))) for _ in range(3000)]
    names = [(".".join(rng.choices(words, k=4)),) for _ in range(int(350_000 * scale))]
    return {"name": names, "needle": [(word,) for word in words[:100]]}


def _roads(rng: random.Random, scale: float) -> Facts:
    """A grid, with a length and a toll for each direction of each road."""
    size = int(70 * scale)
    cells = list(itertools.product(range(size), repeat=2))
    steps = ((x, y, x + a, y + b) for x, y in cells for a, b in ((0, 1), (1, 0), (0, -1), (-1, 0)))
    roads = ((x * size + y, u * size + v) for x, y, u, v in steps if 0 <= u < size and 0 <= v < size)
    return {"road": [(*road, rng.randint(1, 50), rng.randint(1, 50)) for road in roads]}


def _hubs(rng: random.Random, scale: float) -> Facts:
    nodes = int(45_000 * scale)
    hub = _zipf(rng, nodes)
    return {"link": [(rng.randrange(nodes), hub())[:: rng.choice([1, -1])] for _ in range(3 * nodes)]}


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
    "good_order": _instructions,
    "keyed_range": _defs_and_uses,
    "next_by_min": _defs_and_uses,
    "big_eqrel": _copies,
    "strings": _names,
    "bound_closure": lambda rng, scale: {"edge": [*_graph(8000, 24_000)(rng, scale)["edge"], (0, 1), (0, 2)]},
    "shortest": _roads,
    "unlucky_order": lambda rng, scale: {
        "call": _graph(20_000, 400_000)(rng, scale)["edge"],
        "watched": [(n,) for n in range(5)],
    },
    "skew_triangle": _hubs,
}

_SMALL = "entry(_A), block(_A, _F, _), count : block(_, _F, _) <= 2000"
_MIR = {
    "edge": ("edge(_A, _B)", "nn"),
    "entry": (_SMALL, "n"),
    "member": (f"{_SMALL}, block(_B, _F, _)", "nn"),
    "next": ("next_instr(_A, _B) ; edge(_X, _Y), block_span(_X, _, _A), block_span(_Y, _B, _)", "nn"),
    "def": ("def(_A, _B, _), !physical{reg: _B}", "nr"),
    "use": ("use(_A, _B, _), !physical{reg: _B}", "nr"),
    "defines": ("def(_C, _B, _), !physical{reg: _B}, instr(_C, _A, _)", "nrn"),
}
"""Each relation's query, and whether each of its columns A, B and C is a number, a register or a symbol."""
_LLVM_IR = {
    "function": ("function(_A, _B)", "ns"),
    "kernel": ('calling_convention(_A, "amdgpu_kernel")', "n"),
    "block": ("block(_A, _B, _)", "nn"),
    "entry": ("entry(_A)", "n"),
    "edge": ("edge(_A, _B)", "nn"),
    "instr": ("instr(_A, _B, _), opcode(_A, _C)", "nns"),
    "result": ("result(_A, _B)", "nr"),
    "source": ("source(_A, _B, _X), operand_virtual(_X, _C)", "nnr"),
    # Soufflé's numbers have 32 bits, unless it is built otherwise.
    "literal": ("source(_A, _B, _X), operand_imm(_X, _C), -0x80000000 <= _C, _C <= 0x7fffffff", "nnn"),
    "parameter": ("parameter(_A, _B, _C, _)", "rnn"),
    "callee": ("callee(_A, _B)", "ns"),
    "incoming": ("phi_input(_A, _X, _C), operand_virtual(_X, _B)", "nrn"),
    "type": ("value_type(_A, _B)", "rs"),
}
FROM_CORPUS = {
    "liveness": ("pre-lower-cf/darktable-*", {name: _MIR[name] for name in ("next", "def", "use")}),
    "reaching_definitions": ("pre-lower-cf/darktable-*", {name: _MIR[name] for name in ("edge", "defines")}),
    "dominators": ("pre-lower-cf/*", {name: _MIR[name] for name in ("edge", "entry", "member")}),
    "kernel_audit": ("ll/darktable-*", _LLVM_IR),
}


@functools.cache
def _modules(corpus: Path, pattern: str) -> list[mirlog.Module]:
    return [mirlog.read(path) for path in sorted(corpus.glob(pattern))]


def _relation(modules: list[mirlog.Module], body: str, kinds: str) -> list[tuple[Any, ...]]:
    casts = (f"{c} = as(_{c}, {'symbol' if kind == 's' else 'number'})" for c, kind in zip("ABC", kinds, strict=False))
    return mirlog.Query(f"({body}), {', '.join(casts)}").run(modules).rows


def facts(program: str, corpus: Path, scale: float = 1) -> Facts:
    """`scale` changes the size of random facts. Registers are numbered in order, as an extractor would number them."""
    if program in RANDOM:
        return RANDOM[program](random.Random(program), scale)
    pattern, queries = FROM_CORPUS[program]
    relations = {name: _relation(_modules(corpus, pattern), *query) for name, query in queries.items()}

    def cells(name: str, row: tuple[Any, ...]) -> Iterable[tuple[Any, str]]:
        return zip(row, queries[name][1], strict=True)

    registers = {v for name, rows in relations.items() for row in rows for v, kind in cells(name, row) if kind == "r"}
    numbers = {register: number for number, register in enumerate(sorted(registers))}
    return {
        name: [tuple(numbers[value] if kind == "r" else value for value, kind in cells(name, row)) for row in rows]
        for name, rows in relations.items()
    }


def folder(program: str, corpus: Path, work: Path, scale: float = 1) -> Path:
    """A folder with the program's fact files. It is kept for as long as this file stays the same."""
    key = hashlib.sha256(Path(__file__).read_bytes() + f"{corpus.resolve()} {scale}".encode()).hexdigest()[:12]
    path = work / f"{program}-facts-{key}"
    if not path.exists():
        unfinished = Path(tempfile.mkdtemp(dir=work))
        for relation, rows in facts(program, corpus, scale).items():
            (unfinished / f"{relation}.facts").write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
        unfinished.rename(path)
    return path
