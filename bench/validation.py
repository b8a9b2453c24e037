"""The verdicts of `mirlog validate` on the shipped passes, and its time beside LLVM's for the same pass."""

import json
from pathlib import Path

from measure import MIRLOG, once, show
from passes import STAGES, llvm_command


def validation(corpus: Path, work: Path, only: list[str]) -> None:
    rows: list[list[object]] = []
    for name in only or STAGES:
        stage, report = corpus / STAGES[name], work / "verdicts.json"
        ours = once([*MIRLOG, "validate", "-q", "-j", "1", "-p", name, stage, "--json", report])
        theirs = once(*(llvm_command(name, path, work / "output") for path in sorted(stage.iterdir())))
        summary = json.loads(report.read_text())
        agreeing = [each for each in summary["functions"] if each["outcome"] == "agrees" and each["changed"]]
        reached = sum(each["reached"] / each["changed"] for each in agreeing) / len(agreeing)
        counts = [summary[outcome] for outcome in ("agrees", "differs", "unknown")]
        rows.append([name, *counts, reached, ours.seconds, theirs.seconds, ours.seconds / theirs.seconds])
    headers = ["Pass", "Agree", "Differ", "Unknown", "Mean share reached", "Seconds", "LLVM's", "Ratio"]
    show("Validating a pass", headers, rows)
