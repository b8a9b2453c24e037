"""The verdicts of `mirlog validate` on the shipped passes, and its time beside LLVM's for the same pass."""

import json
import random
import statistics
from pathlib import Path

from measure import MIRLOG, Command, once, show
from passes import STAGES, llvm_command

SAMPLED_FILES = 60


def validation(corpus: Path, work: Path, only: list[str]) -> None:
    """A pass that is named gets its whole stage. Otherwise each gets the same seeded sample of files."""
    rows: list[list[object]] = []
    for name in only or STAGES:
        paths, report = sorted((corpus / STAGES[name]).iterdir()), work / "verdicts.json"
        if not only:
            paths = random.Random(0).sample(paths, min(len(paths), SAMPLED_FILES))
        command: Command = [*MIRLOG, "validate", "-q", "-j", "1", "-p", name, "--json", report]
        once([*command, *paths[:3]])  # This fills the cache of compiled rules.
        ours = once([*command, *paths])
        theirs = once(*(llvm_command(name, path, work / "output") for path in paths))
        summary = json.loads(report.read_text())
        agreeing = [each for each in summary["functions"] if each["outcome"] == "agrees" and each["changed"]]
        reached = statistics.mean(each["reached"] / each["changed"] for each in agreeing) if agreeing else None
        counts = [summary[outcome] for outcome in ("agrees", "differs", "unknown")]
        rows.append([name, len(paths), *counts, reached, ours.seconds, theirs.seconds, ours.seconds / theirs.seconds])
    headers = ["Pass", "Files", "Agree", "Differ", "Unknown", "Mean share reached", "Seconds", "LLVM's", "Ratio"]
    show("Validating a pass", headers, rows)
