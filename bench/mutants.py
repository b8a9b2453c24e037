"""Puts mistakes into shipped passes, one at a time, and counts those that `mirlog validate` finds."""

import os
import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import mirlog
from mirlog.engine import recorded, supplied

from measure import show

ROOT = Path(__file__).parent.parent
MUTANTS_OF_A_PASS, FILES = int(os.environ.get("MIRLOG_MUTANTS", "30")), 4
LARGEST_FILE = 400_000

SUBJECTS = {
    "si-lower-control-flow": ("pre-lower-cf", r"lowering/(pseudos|combine_masks|redundant_restores)"),
    "sink-end-cf": ("pre-lower-cf", "sink_end_cf"),
    "si-pre-emit-peephole": ("pre-emit", r"vcc_branches|execz|skips"),
    "structurizecfg": ("pre-structurize", r"structurizecfg|routing|repair"),
    "si-annotate-control-flow": ("pre-structurize", "si_annotate_control_flow"),
    str(ROOT / "examples" / "pair_moves.dl"): ("pre-emit", "pair_moves"),
}
"""Each pass, with its stage of the corpus and a pattern for the rule files to change."""

_PREPARED_BY = {"si-annotate-control-flow": "structurizecfg"}
_SWAPS = [("_AND_", "_OR_"), ("_XOR_", "_AND_"), ("_ANDN2_", "_AND_"), ("EXECZ", "EXECNZ"), ("SCC0", "SCC1")]
_SWAPS += [("VCCZ", "VCCNZ"), ("true", "false"), ('"sub0"', '"sub1"')]
_BODY = re.compile(r":-((?:`[^`]*`|\"[^\"]*\"|[^`\"])*?)\.(?=\s)")
_PIECE = re.compile(r"`[^`]*`|\"[^\"]*\"|.", re.DOTALL)
_TWO_HOLES = re.compile(r"(\{\w+\})(, (?:\w+ )?)(\{\w+\})")


class Mutant(NamedTuple):
    path: str
    start: int
    end: int
    replacement: str


def _conditions(text: str) -> Iterator[tuple[int, int]]:
    """Where each condition of a rule's body is, with one of the commas beside it."""
    for body in _BODY.finditer(text):
        depth, commas = 0, []
        for piece in _PIECE.finditer(text, *body.span(1)):
            depth += (piece[0] in "({[") - (piece[0] in ")}]")
            if piece[0] == "," and not depth:
                commas.append(piece.start())
        if commas:
            yield body.start(1), commas[0] + 1
            yield from zip(commas, [*commas[1:], body.end(1)], strict=True)


def _mutants(path: str, source: str) -> Iterator[Mutant]:
    text = re.sub(r"//.*", lambda comment: " " * len(comment[0]), source)
    for start, end in _conditions(text):
        # Without a condition that binds a variable, a rule would not compile.
        rule = text[text.rfind(".\n", 0, start) + 1 : start] + text[end : text.find(".\n", end)]
        body = rule.partition(":-")[2]
        if all(name in body or name not in rule for name in re.findall(r"\b[A-Z]\w*", text[start:end])):
            yield Mutant(path, start, end, "")
    for one, other in _SWAPS + [pair[::-1] for pair in _SWAPS]:
        yield from (Mutant(path, *found.span(), other) for found in re.finditer(one, text))
    for found in _TWO_HOLES.finditer(text):
        yield Mutant(path, *found.span(), found[3] + found[2] + found[1])


def _inputs(stage: Path, name: str, pipeline: mirlog.Pipeline) -> list[tuple[mirlog.Module, mirlog.Module]]:
    """Of the small files, those on which the pass fires the most distinct rules, each with what the pass gives."""
    paths = [path for path in sorted(stage.iterdir()) if path.stat().st_size < LARGEST_FILE]
    modules = [mirlog.read(path) for path in random.Random(0).sample(paths, 4 * FILES)]
    if name in _PREPARED_BY:
        earlier = mirlog.Pipeline(_PREPARED_BY[name])
        modules = [mirlog.parse(earlier.run(each).module.text(), each.file) for each in modules]
    results = [(module, pipeline.run(module)) for module in modules]
    results.sort(key=lambda pair: -len(pair[1].firings))
    return [(module, result.module) for module, result in results[:FILES]]


def _fate(
    mutated: mirlog.Pipeline, inputs: list[tuple[mirlog.Module, mirlog.Module]], validator: mirlog.Validator
) -> str:
    outcomes: set[str] = set()
    for before, right in inputs:
        after = mutated.run(before).module
        pairs = zip(after.functions, right.functions, strict=True)
        names = [ours.name for ours, theirs in pairs if ours.text() != theirs.text()]
        verdicts = validator.compare(before, after, only=names)
        outcomes.update(verdict.outcome for verdict in verdicts)
        if "differs" in outcomes:
            return "differs"
    return max(outcomes, default="same output")


def mutants(corpus: Path, only: list[str]) -> None:
    """Each mutant that changes the output and is not caught is printed, to be judged by hand."""
    validator, rows = mirlog.Validator(), []
    fates = ["refused", "same output", "differs", "unknown", "agrees"]
    for name, (stage, files) in SUBJECTS.items():
        if only and Path(name).name not in only:
            continue
        with recorded() as texts:
            pipeline = mirlog.Pipeline(name)
            inputs = _inputs(corpus / stage, name, pipeline)
        candidates = [each for path in sorted(texts) if re.search(files, path) for each in _mutants(path, texts[path])]
        counts: Counter[str] = Counter()
        for path, start, end, replacement in random.Random(name[-12:]).sample(
            candidates, min(len(candidates), MUTANTS_OF_A_PASS)
        ):
            text = texts[path]
            try:
                with supplied({**texts, path: text[:start] + replacement + text[end:]}, os.getcwd()):
                    mutated = mirlog.Pipeline(name, limits=mirlog.Limits(10_000, 1 << 30))
                    fate = _fate(mutated, inputs, validator)
            except mirlog.Error:
                fate = "refused"
            counts[fate] += 1
            if fate in ("agrees", "unknown"):
                line = text.count("\n", 0, start) + 1
                print(
                    f"{fate}: {Path(path).name}:{line}: {' '.join(text[start:end].split())!r} to {replacement!r}",
                    flush=True,
                )
        rows.append([Path(name).name, *(counts[fate] for fate in fates)])
    show("Mutants", ["Pass", *fates], rows)
