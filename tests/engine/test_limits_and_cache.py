"""Nothing crashes the process."""

import gc
import os
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import mirlog
from mirlog.engine import Program, cache
from mirlog.language import plain_request

from helpers import cli

CLOSURE = "e(1, 2). e(2, 3). r(X, Y) :- e+(X, Y).\n.output r"
CLOSED = {"r": {(1, 2), (2, 3), (1, 3)}}


def failure(text, **limits):
    with pytest.raises(mirlog.Error) as raised:
        mirlog.Datalog(text + "\n.output r", limits=mirlog.Limits(**limits)).run()
    (diagnostic,) = raised.value.diagnostics
    return diagnostic.span.line, diagnostic.message


def test_a_rule_that_never_converges_is_named_under_the_default_limit():
    line, message = failure("r(0).\nr(X * 1) :- r(X).\nr(X + 1) :- r(X).\nr(X) :- r(X).")
    assert line == 3
    assert "10,000,000 rounds" in message


def test_the_round_limit_spares_a_recursion_that_must_end():
    program = mirlog.Datalog(
        ".decl e(a: number, b: number) input\nr(0). r(Y) :- r(X), e(X, Y).\n.output r", limits=mirlog.Limits(5)
    )
    assert len(program.run({"e": [(n, n + 1) for n in range(100)]})["r"]) == 101


@pytest.mark.parametrize(
    "rules", ["r(1).\nr(2 * X), r(2 * X + 1) :- r(X).", 'r("a").\nr(cat(X, X)) :- r(X).'], ids=["rows", "symbols"]
)
def test_the_memory_limit_names_the_rule(rules):
    assert failure(rules, memory=20 << 20) == (
        2,
        "this rule takes the evaluation past 20 MB; if it does end, raise --max-memory",
    )


@pytest.mark.parametrize(
    "expression", ["1 / X", "1 % X", "X ^ -1", "to_number(to_unsigned(1) / to_unsigned(X))", "X / 0"]
)
def test_division_by_zero_names_the_rule(expression):
    assert failure(f"a(0).\nr({expression}) :- a(X).") == (2, "division by zero in this rule")


@pytest.mark.parametrize(
    "rules",
    [
        ".decl r(x: symbol)\nr(as(99, symbol)).",
        "r(strlen(as(-1, symbol))).",
        ".type P = [a: number]\n.decl r(x: P)\nr(as(99, P)).",
        ".type E = A {} | B {}\n.decl r(x: E)\nr(as(2, E)).",
    ],
)
def test_a_cast_cannot_read_outside_a_table(rules):
    assert "a cast" in failure(rules)[1]


@pytest.mark.parametrize(
    "rule", ["r(X * 77777 + N) :- r(X), N = range(0, 99).", "r(strlen(S)) :- s(S). s(cat(S, S)) :- s(S)."]
)
def test_running_out_of_address_space_names_the_rule(tmp_path, rule):
    (tmp_path / "p.dl").write_text(f'r(1). s("a").\n{rule}\n.printsize r')

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    done = cli("run", "p.dl", "--max-memory", 1 << 20, cwd=tmp_path, preexec_fn=limit)
    assert done.returncode == 1
    assert done.stderr.startswith("p.dl:2:")
    assert "out of memory" in done.stderr


@pytest.mark.parametrize(
    "rule",
    [
        "n(X) :- X = range(0, 100000). r(X) :- go(), n(X), n(Y), n(Z), X + Y + Z < 0.",
        "n(X) :- X = range(0, 100000). r(X) :- go(), n(X), n(Y), Y < (X - 5) * 99999, n(Z), X + Y + Z < 0.",
        "r(0) :- go(). r(X + 1) :- r(X).",
        "n(X) :- X = range(0, 100000). r(X) :- go(), n(X), n(Y), strlen(to_string(X + Y)) = 0.",
    ],
)
def test_ctrl_c_stops_a_fixpoint(rule):
    text = f".functor started(): number\ngo() :- @started() = 0.\n{rule}\n.output r"
    script = (
        "import mirlog, sys\n"
        "functors = {'started': lambda: print(flush=True) or 0}\n"
        "try: mirlog.Datalog(sys.argv[1], functors=functors, limits=mirlog.Limits(1 << 60), jobs=2).run()\n"
        "except KeyboardInterrupt: print('stopped', flush=True)"
    )
    restore = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    with subprocess.Popen([sys.executable, "-Pc", script, text], stdout=subprocess.PIPE, preexec_fn=restore) as child:
        child.stdout.readline()
        time.sleep(0.3)
        child.send_signal(signal.SIGINT)
        try:
            assert child.communicate(timeout=10)[0] == b"stopped\n"
        finally:
            child.kill()


def test_an_input_is_asked_for_only_when_needed_and_may_be_made_from_other_relations():
    text = """
        .decl wanted, squares, unused(x: number)
        .input squares, unused
        wanted(2). wanted(3).
        none(X) :- wanted(X), X > 5.
        r(X) :- squares(X) ; none(X), unused(X).
        .output wanted, r
    """
    program, asked = Program(plain_request(text, None)), []
    wanted, result = (transfer.relation for transfer in program.schema.transfers if transfer.kind == "output")

    def supply(name):
        asked.append(name)
        return [[x * x for (x,) in relations.rows(wanted)]]

    with program.evaluate(supply) as relations:
        assert sorted(relations.rows(result)) == [(4,), (9,)]
    assert asked == ["squares"]


def test_a_second_row_for_a_shipped_key_is_an_error():
    query = mirlog.Query("opcode(I, Name)", text='.import ir.instructions\nopcode(I, "other") :- instr{id: I}.')
    with pytest.raises(mirlog.Error, match="two different rows agree on a choice domain"):
        query.run(mirlog.parse("define void @f() {\n  ret void\n}\n"))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MIRLOG_CACHE", str(tmp_path))
    return tmp_path / "code"


def test_the_cache_is_private_and_is_not_used_if_others_can_write(folder):
    assert mirlog.Datalog(CLOSURE).run() == CLOSED
    assert folder.stat().st_mode & 0o777 == 0o700
    cache.store("key", "value")
    folder.chmod(0o777)
    assert cache.load("key") is None
    assert mirlog.Datalog(CLOSURE).run() == CLOSED


@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: data[:-9] + bytes(9), lambda _: b""]
)
def test_a_damaged_cache_costs_only_time(folder, damage):
    mirlog.Datalog(CLOSURE)
    for entry in folder.iterdir():
        entry.write_bytes(damage(entry.read_bytes()))
    assert mirlog.Datalog(CLOSURE).run() == CLOSED


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("MIRLOG_CACHE", str(tmp_path / "file" / "below"))
    assert mirlog.Datalog(CLOSURE).run() == CLOSED


def test_the_cache_drops_its_oldest_entries(folder, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 50_000)
    for age in range(20):
        cache.store(f"entry{age}", bytes(10_000))
        os.utime(folder / f"entry{age}", (1000 - age, 1000 - age))
    cache.trim()
    assert sorted(entry.name for entry in folder.iterdir()) == ["entry0", "entry1", "entry2"]


def test_an_edit_recompiles_only_what_changed_and_another_cpu_everything(folder, tmp_path, monkeypatch):
    def kernels():
        return {entry.name for entry in folder.glob("k*")}

    (tmp_path / "part.dl").write_text("e(1, 2). e(2, 3).")
    main = tmp_path / "main.dl"
    main.write_text('.include "part.dl"\nr(X, Y) :- e+(X, Y).\n.output r')
    assert mirlog.Datalog(main).run() == CLOSED
    first = kernels()
    (tmp_path / "part.dl").write_text("e(1, 2). e(X, X + 2) :- X = 3.")
    assert mirlog.Datalog(main).run() == {"r": {(1, 2), (3, 5)}}
    assert 0 < len(kernels() - first) < len(first) / 2
    from mirlog.engine.codegen import jit

    before, host = kernels(), jit.host()
    monkeypatch.setattr(jit, "host", lambda: (*host[:2], "generic", ""))
    mirlog.Datalog(main).run()
    assert len(kernels() - before) >= len(first)


@pytest.mark.parametrize(
    ("size", "rule", "expected"),
    [
        (5000, "r(X) :- n(X), X < 3.", {0, 1, 2}),
        (600, "r(X) :- n(X), n(Y), X * X * X = Y * 216.", {0, 6, 12, 18, 24, 30, 36, 42, 48}),
    ],
    ids=["many rows", "a long join of few rows"],
)
def test_a_draft_is_optimized_once_it_has_much_to_do(size, rule, expected, folder):
    program = Program(plain_request(f".decl n(x: number) input\n{rule}\n.output r", None))

    def drafts_after(size):
        with program.evaluate({"n": [(n,) for n in range(size)]}) as relations:
            assert set(relations.rows("r")) == {(x,) for x in expected if x**3 < size * 216 and x < size}
        image = program.loaded.image
        return [plan for plan in image.plans.values() if plan.step in image.drafts_of]

    assert drafts_after(1)
    assert not drafts_after(size)


def test_concurrent_runs_share_an_empty_cache(folder, tmp_path):
    (tmp_path / "p.dl").write_text(CLOSURE.replace(".output", ".printsize"))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: cli("run", "p.dl", cwd=tmp_path), range(4)))
    assert [(done.stdout, done.stderr) for done in results] == [("r\t3\n", "")] * 4


@pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="needs Linux's /proc")
def test_many_programs_leak_no_memory(folder):
    def resident_after(numbers):
        for n in numbers:  # Each divisor makes a new kernel.
            text = f"r(X / {n}) :- X = range(0, {n} * 20000, {n}).\nsize(count : r(_)).\n.output size"
            assert mirlog.Datalog(text).run() == {"size": {(20_000,)}}
        gc.collect()
        return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()

    settled = resident_after(range(1, 60))
    assert resident_after(range(60, 360)) - settled < 3 << 20
