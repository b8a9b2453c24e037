"""`compile` and `compare` on real kernels. Run with `make test-corpus`."""

import json

import llvm
from helpers import cli

PEEPHOLE = "si-pre-emit-peephole"


def test_our_peephole_gives_the_assembly_of_llc_resumed_there(any_ll, pytestconfig):
    cpu = any_ll.suffixes[-2][1:]
    stopped = (pytestconfig.getoption("corpus") / "pre-emit" / any_ll.name).with_suffix(".mir").read_text()
    ours = cli("compile", "-p", PEEPHOLE, "--instead-of", PEEPHOLE, any_ll, "--mcpu", cpu)
    theirs = llvm.llc(stopped, "-x=mir", f"-start-before={PEEPHOLE}", "-o", "-", mcpu=cpu)
    assert ours.returncode == 0, ours.stderr
    assert "s_endpgm" in ours.stdout or "s_setpc" in ours.stdout
    assert ours.stdout.split("\n") == theirs.stdout.split("\n")


def test_the_documented_experiment(pytestconfig):
    folder = pytestconfig.getoption("corpus") / "pre-emit"
    found = json.loads(cli("compare", "-p", PEEPHOLE, "--set-b", "in_loops=skip", folder, "--json", "-").stdout)
    assert (found["files"], found["functions"], found["failed"]) == (172, 2058, 0)
    assert 0 < found["changed_functions"] < 0.02 * found["functions"]
    # Each fold that is left alone keeps one conditional branch.
    kept, folds = found["measures"]["conditional branches"], found["firings"]["lost-edge"]
    assert kept["b"] - kept["a"] == folds["a"] - folds["b"]
