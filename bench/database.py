"""What storing a corpus costs beside llc reading it, and what a query gains."""

import sys
import tempfile
from pathlib import Path

from measure import MIRLOG, Command, best, once, show

QUERIES = {
    "A rare opcode": 'opcode(I, "S_SENDMSG")',
    "A pattern with a rare opcode": "I ~ `{R:reg} = V_RCP_F64_e32 ...`",
    "The loops of one function": 'function(F, "gaussian_column_4c"), block(Header, F, _), loop_block(Header, B)',
    "A pattern that all files have": "N = count : { _ ~ `S_ENDPGM 0` }",
    "An analysis of everything": 'must_retain_execz(Skip, "unsafe without lanes")',
}


def database(corpus: Path, work: Path) -> None:
    stage = corpus / "pre-emit"
    files = sorted(stage.iterdir())
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        path = Path(scratch, "corpus.db")
        add: Command = [*MIRLOG, "db", "add", path, stage]
        once([*MIRLOG, "db", "add", Path(scratch, "warm.db"), files[0]])
        reading = once(*(["llc-22", "-run-pass=none", str(file), "-o", "/dev/null"] for file in files))
        storing, again = once(add), best(2, add)
        megabytes = round(path.stat().st_size / 2**20)
        rows: list[list[object]] = [
            ["`llc -run-pass=none`, for each file", reading.seconds, round(reading.megabytes)],
            ["`db add`", storing.seconds, round(storing.megabytes)],
            ["`db add` again, with no file changed", again.seconds, round(again.megabytes)],
        ]
        show(f"Storing pre-emit/ in a database of {megabytes} MB", ["Job", "Seconds", "MB of memory"], rows)
        show(
            "Queries",
            ["Query", "Rows", "Seconds on the files", "Seconds on the database", "Speed-up"],
            _queries(stage, path),
        )


def _queries(stage: Path, path: Path) -> list[list[object]]:
    rows: list[list[object]] = []
    for name, body in QUERIES.items():
        command: Command = [*MIRLOG, "query", "--format", "tsv", "-e", body]
        stored = best(3, [*command, path])
        read = once([*command, stage])
        if stored.output != read.output:
            sys.exit(f"{body}: the database gives other answers than the files")
        rows.append([name, stored.output.count(b"\n") - 1, read.seconds, stored.seconds, read.seconds / stored.seconds])
    return rows
