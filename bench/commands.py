"""How each command grows with ten times the input: more files, or a longer function."""

import shutil
import sys
import tempfile
from pathlib import Path

from measure import MIRLOG, Command, Cost, once, show

FILES, REGIONS = 100, 500
_SIZES = [[(FILES, 1), (10 * FILES, 1)], [(1, REGIONS), (1, 10 * REGIONS)]]

_MIR = """  bb.{0}:
    successors: %bb.{1}, %bb.{2}
    $sgpr0_sgpr1 = S_AND_SAVEEXEC_B64 undef $vcc, implicit-def $exec, implicit-def $scc, implicit $exec
    S_CBRANCH_EXECZ %bb.{2}, implicit $exec
  bb.{1}:
    successors: %bb.{2}
    $vgpr0 = V_MOV_B32_e32 {0}, implicit $exec
  bb.{2}:
    successors: %bb.{2}, %bb.{3}
    $exec = S_OR_B64 $exec, $sgpr0_sgpr1, implicit-def $scc
    S_CBRANCH_SCC1 %bb.{2}, implicit $scc
"""
_LL = """b{0}:
  %v{0} = load i32, ptr %p
  switch i32 %v{0}, label %b{3} [ i32 1, label %b{1}  i32 2, label %b{2} ]
b{1}:
  %c{0} = icmp ult i32 %v{0}, {0}
  br i1 %c{0}, label %b{2}, label %b{3}
b{2}:
  %w{0} = phi i32 [ 0, %b{0} ], [ %v{0}, %b{1} ]
  store i32 %w{0}, ptr %p
  br label %b{1}
"""
_QUERY = "N = count : loop_block(_, _)"
_API = """import mirlog, pathlib, sys
job = mirlog.{}
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    job.run(mirlog.read(path))"""


def _write(folder: Path, files: int, regions: int) -> None:
    """Functions that are a row of small regions, in both formats."""
    mir, ll = ("".join(text.format(*range(3 * n, 3 * n + 4)) for n in range(regions)) for text in (_MIR, _LL))
    for form in ("mir", "ll"):
        (folder / form).mkdir(parents=True)
    for number in range(files):
        head, end = f'define void @f{number}(ptr %p) "target-cpu"="gfx900" {{', 3 * regions
        (folder / "ll" / f"{number}.ll").write_text(f"{head}\n{ll}b{end}:\n  ret void\n}}\n")
        body = f"name: f{number}\nbody: |\n{mir}  bb.{end}:\n    S_ENDPGM 0\n...\n"
        (folder / "mir" / f"{number}.mir").write_text(f"--- |\n  {head} ret void }}\n...\n---\n{body}")


def _jobs(folder: Path) -> dict[str, Command]:
    mir, ll, out, stored = folder / "mir", folder / "ll", folder / "out", folder / "corpus.db"
    first, peephole = mir / "0.mir", "si-pre-emit-peephole"
    jobs: dict[str, Command] = {
        "query": ["query", mir, "-e", _QUERY],
        "query, uniformity": ["query", ll, "-e", "N = count : divergent(_)"],
        "check": ["check", mir, "-r", "undefined-register", "-r", "successors", "-r", "block-prologue"],
        "db add": ["db", "add", stored, mir],
        "query on the database": ["query", stored, "-e", _QUERY],
        "sql": ["sql", stored, "SELECT opcode, count(*) FROM instructions GROUP BY 1"],
        "why": ["why", mir, "-e", "loop_block(@f0:bb.2, _)"],
        "graph": ["graph", first],
        "compare": ["compare", mir, "-a", "remove-short-exec-branches", "-b", peephole],
    }
    for name, inputs in [(peephole, mir), ("structurize,si-annotate-control-flow", ll)]:
        jobs[f"rewrite -p {name}"] = ["rewrite", "-p", name, inputs, "-o", out / name]
    calls = {"Query": (f"Query({_QUERY!r})", mir), "Pipeline": ("Pipeline('structurize')", ll)}
    commands: dict[str, Command] = {name: [*MIRLOG, *arguments] for name, arguments in jobs.items()}
    return commands | {
        f"{name}, from Python": [sys.executable, "-P", "-c", _API.format(job), inputs]
        for name, (job, inputs) in calls.items()
    }


def _costs(scratch: Path, files: int, regions: int) -> dict[str, Cost]:
    _write(folder := scratch / "inputs", files, regions)
    costs = {name: once(command) for name, command in _jobs(folder).items()}
    shutil.rmtree(folder)
    return costs


def commands(work: Path) -> None:
    with tempfile.TemporaryDirectory(dir=work) as name:
        scratch = Path(name)
        _costs(scratch, 1, 1)
        tiny = _costs(scratch, 1, 1)
        pairs = [[_costs(scratch, *size) for size in sizes] for sizes in _SIZES]
    rows: list[list[object]] = []
    for job, least in tiny.items():
        rows.append([job, least.seconds])
        for small, large in ((costs[job] for costs in pair) for pair in pairs):
            rows[-1] += [large.seconds, large.seconds / small.seconds, large.megabytes / small.megabytes]
    columns = [f"{10 * FILES:,} tiny files, s", f"{30 * REGIONS:,} blocks, s"]
    headers = ["Job", "One tiny file, s", *(h for column in columns for h in (column, "Time x", "Memory x"))]
    show("Each command, and its growth from a tenth of the input", headers, rows)
