"""Times `bisect`, `reduce`, and `compare` on final code."""

import re
import shlex
import tempfile
from pathlib import Path

import mirlog
from mirlog.reduce import instruction_count

from measure import MIRLOG, Command, once, show

HERE = Path(__file__).parent
CHECKS = HERE / "checks"
PEEPHOLE = "si-pre-emit-peephole"

_SHA1, _DES, _SHA512, _MD5 = (
    "m00100_a3-pure.gfx90a",
    "m01500_a3-pure.gfx900",
    "m01800-optimized.gfx1100",
    "m00000_a0-optimized.gfx90a",
)

# Each has a stage of the corpus, one of hashcat's files, its largest function, and what `reduce` is to keep.
_FINDINGS: list[tuple[str, str, str, Command]] = [
    ("ll", _SHA1, "sha1_update_vector", ["-r", "structure"]),
    ("ll", _DES, "m01500_mxx", ["-r", "structure"]),
    ("ll", _SHA512, "m01800_init", ["-r", "structure"]),
    ("pre-lower-cf", _DES, "m01500_mxx", ["-r", CHECKS / "mask_in_loop.dl"]),
    ("pre-lower-cf", _SHA512, "m01800_init", ["-r", CHECKS / "mask_in_loop.dl"]),
    ("pre-lower-cf", _MD5, "m00000_m04", ["-e", "I ~ `S_CBRANCH_EXECZ`", "--run-pass", "si-lower-control-flow"]),
    ("pre-emit", _DES, "m01500_mxx", ["-p", PEEPHOLE, "--run-pass", PEEPHOLE]),
    ("pre-emit", _SHA1, "sha1_update_vector", ["-r", CHECKS / "stall.dl"]),
    ("pre-emit", _SHA512, "m01800_init", ["-r", CHECKS / "stall.dl"]),
    ("pre-emit", _MD5, "m00000_m04", ["-r", CHECKS / "costly_skip.dl"]),
]  # fmt: skip


def _bisect(corpus: Path) -> None:
    """The peer is what a user would write: a stopped llc and a query, for each of the passes that llc lists."""
    query = "N = count : { I ~ `S_CBRANCH_EXECZ` }"
    rows: list[list[object]] = []
    for source in (HERE.parent / "examples" / "kernels" / "image.ll", corpus / "ll" / "darktable-basecurve.gfx900.ll"):
        command: Command = [*MIRLOG, "bisect", source, "-e", query]
        once([*command, "--quick"])
        listed = once(["sh", "-c", 'llc-22 -debug-pass=Arguments -print-after-all "$0" -o /dev/null 2>&1', source])
        names = dict.fromkeys(re.findall(r" -(\S+) -machineinstr-printer", listed.output.decode()))
        ask = shlex.join([*MIRLOG, "query", "-", "-e", query])
        script = f'for name in {" ".join(names)}; do llc-22 -stop-after=$name "$0" -o - | {ask}; done; true'
        loop, whole, quick = once(["sh", "-c", script, source]), once(command), once([*command, "--quick"])
        rows.append([source.name, len(names), loop.seconds, whole.seconds, loop.seconds / whole.seconds, quick.seconds])
    show("bisect", ["File", "Points in the loop", "Shell loop, s", "bisect, s", "Ratio", "--quick, s"], rows)


def _reduce(corpus: Path, scratch: Path) -> None:
    rows: list[list[object]] = []
    size = mirlog.Query("function(_F, Name), N = count : instr_function(_, _F)")
    for number, (stage, name, function, keep) in enumerate(_FINDINGS):
        [source] = (corpus / stage).glob(f"hashcat-{name}.*")
        test = scratch / f"{number}{source.suffix}"
        match = [] if keep[0] == "-p" else ["--match", f"@{function}:"]  # A firing is known only by its rule.
        cost = once([*MIRLOG, "reduce", source, *keep, *match, "--lit", "-o", test])

        # The test's own RUN line, with the names that Debian gives to LLVM's tools.
        run = test.read_text().partition("RUN: ")[2].partition("\n")[0].replace("%s", '"$0"')
        once(["bash", "-o", "pipefail", "-c", re.sub(r"(^llc|^opt|FileCheck) ", r"\1-22 ", run), test])
        reduced = mirlog.read(test)
        function = reduced.functions[0].name
        before, after = dict(size.run(mirlog.read(source)).rows)[function], instruction_count(reduced)
        rows.append([stage, function, Path(keep[1]).stem, before, after, cost.seconds])
    show("reduce", ["Stage", "Function", "Keeps", "Instructions", "Left", "Seconds"], rows)


def _compare(corpus: Path, scratch: Path) -> None:
    sources = sorted((corpus / "ll").glob("opencv-*"))[::4]
    compiles: list[Command] = [["llc-22", source, "-filetype=obj", "-o", scratch / "a.o"] for source in sources]
    straight = once(*compiles)
    command: Command = [*MIRLOG, "compare", "-j1", "--instead-of", PEEPHOLE, "-b", "remove-short-exec-branches"]
    once([*command, sources[0]])
    compared = once([*command, *sources])
    row: list[object] = [len(sources), straight.seconds, compared.seconds, compared.seconds / straight.seconds]
    show("compare, on final code", ["Files", "One run of llc, s", "compare, s", "Times llc"], [row])


def evidence(corpus: Path, work: Path) -> None:
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        _bisect(corpus)
        _reduce(corpus, Path(scratch))
        _compare(corpus, Path(scratch))
