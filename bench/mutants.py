"""Puts mistakes into shipped passes and examples, one at a time, and counts those that `mirlog validate` finds."""

import os
import random
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import mirlog
from mirlog.engine import recorded, supplied

from measure import show
from mutations import Mutant, mutants_of

EXAMPLES = Path(__file__).parent.parent / "examples"
WANTED, MOST_TRIED = 20, 90
"""Mutants of a pass are drawn until so many have changed its output, or so many have been tried."""
FILES, LARGEST_FILE = 4, 400_000
EXPRESSIONS = 1500


class Subject(NamedTuple):
    """`files` is a pattern for the rule files to change. The inputs are from a stage of the corpus, if it has one."""

    name: str
    files: str
    stage: str = ""
    prepared_by: str = ""
    """A pass of opt that the inputs go through first."""


SUBJECTS = [
    Subject("si-lower-control-flow", r"lowering/(pseudos|combine_masks|redundant_restores)", "pre-lower-cf"),
    Subject("sink-end-cf", "sink_end_cf", "pre-lower-cf"),
    Subject("si-pre-emit-peephole", r"vcc_branches|execz|skips", "pre-emit"),
    Subject("si-optimize-exec-masking", r"exec_masking", "post-ra"),
    Subject("structurizecfg", r"structurizecfg|routing|repair", "pre-structurize"),
    Subject("si-annotate-control-flow", "si_annotate_control_flow", "pre-structurize", "structurizecfg"),
    Subject(str(EXAMPLES / "pair_moves.dl"), "pair_moves", "pre-emit"),
    Subject(str(EXAMPLES / "promote_allocas.dl"), "promote_allocas", "ll", "reg2mem"),
    Subject(str(EXAMPLES / "algebraic_folds.dl"), "algebraic_folds"),
]


class Output(NamedTuple):
    """What a mutant makes of a module, and the functions in which that is not what the pass makes."""

    before: mirlog.Module
    after: mirlog.Module
    functions: list[str]


def _expressions() -> mirlog.Module:
    """Small functions with two operations each. The corpus is optimised, so it leaves nothing to fold."""
    rng, functions = random.Random(0), []
    opcodes = ["add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "udiv", "sdiv", "urem", "srem"]
    operands = ["%x", "%x", "%y", "%y", "0", "1", "-1", "4"]
    for number in range(EXPRESSIONS):
        inner = ", ".join(rng.sample([rng.choice(operands[:4]), rng.choice(operands)], 2))
        outer = ", ".join(rng.sample(["%a", rng.choice(operands)], 2))
        body = f"  %a = {rng.choice(opcodes)} i8 {inner}\n  %b = {rng.choice(opcodes)} i8 {outer}\n  ret i8 %b\n"
        functions.append(f"define i8 @f{number}(i8 %x, i8 %y) {{\n{body}}}\n")
    return mirlog.parse("".join(functions), "expressions.ll")


def _prepared(path: Path, name: str) -> mirlog.Module:
    if not name:
        return mirlog.read(path)
    done = subprocess.run(["opt-22", "-S", f"-passes={name}", path], capture_output=True, check=True, text=True)
    return mirlog.parse(done.stdout, str(path))


def _inputs(corpus: Path, subject: Subject, pipeline: mirlog.Pipeline) -> list[mirlog.Module]:
    """Of some small files, those on which the pass fires the most distinct rules."""
    if not subject.stage:
        return [_expressions()]
    paths = [path for path in sorted((corpus / subject.stage).iterdir()) if path.stat().st_size < LARGEST_FILE]
    modules = [_prepared(path, subject.prepared_by) for path in random.Random(0).sample(paths, 4 * FILES)]
    return sorted(modules, key=lambda module: -len(pipeline.run(module).firings))[:FILES]


def trials(corpus: Path, subject: Subject) -> Iterator[tuple[str, list[Output] | None]]:
    """Mutants in a random order, each with its outputs that are not the pass's own, or None if mirlog refuses it."""
    with recorded() as texts:
        pipeline = mirlog.Pipeline(subject.name)
        right = [(module, pipeline.run(module).module) for module in _inputs(corpus, subject, pipeline)]
    paths = [path for path in sorted(texts) if re.search(subject.files, os.path.relpath(path, EXAMPLES.parent))]
    candidates = [mutant for path in paths for mutant in mutants_of(path, texts[path])]
    random.Random(Path(subject.name).name).shuffle(candidates)
    for mutant in candidates[:MOST_TRIED]:
        text = texts[mutant.path]
        changed = text[: mutant.start] + mutant.replacement + text[mutant.end :]
        try:
            with supplied({**texts, mutant.path: changed}, os.getcwd()):
                mutated = mirlog.Pipeline(subject.name, limits=mirlog.Limits(10_000, 1 << 30))
                outputs = [_output(before, mutated.run(before).module, own) for before, own in right]
        except mirlog.Error:
            yield _described(mutant, text), None
        else:
            yield _described(mutant, text), [output for output in outputs if output.functions]


def _output(before: mirlog.Module, after: mirlog.Module, own: mirlog.Module) -> Output:
    pairs = zip(after.functions, own.functions, strict=True)
    return Output(before, after, [one.name for one, other in pairs if one.text() != other.text()])


def _described(mutant: Mutant, text: str) -> str:
    line, old = text.count("\n", 0, mutant.start) + 1, " ".join(text[mutant.start : mutant.end].split())
    return f"{Path(mutant.path).name}:{line}: {old!r} to {mutant.replacement!r}"


def fate(outputs: list[Output], validator: mirlog.Validator) -> str:
    outcomes: set[str] = set()
    for before, after, functions in outputs:
        outcomes.update(verdict.outcome for verdict in validator.compare(before, after, only=functions))
        if "differs" in outcomes:
            return "differs"
    return "agrees" if "agrees" in outcomes else "unknown"


def mutants(corpus: Path, only: list[str]) -> None:
    """Each mutant that changes the output and is not caught is printed, to be judged by reading."""
    validator, rows = mirlog.Validator(), []
    verdicts = ["differs", "unknown", "agrees"]
    fates = ["refused", "same output", *verdicts]
    for subject in SUBJECTS:
        if only and Path(subject.name).name not in only:
            continue
        counts: Counter[str] = Counter()
        for description, outputs in trials(corpus, subject):
            outcome = "refused" if outputs is None else fate(outputs, validator) if outputs else "same output"
            counts[outcome] += 1
            if outcome in ("agrees", "unknown"):
                print(f"{outcome}: {description}", flush=True)
            if sum(counts[each] for each in verdicts) == WANTED:
                break
        rows.append([Path(subject.name).name, *(counts[each] for each in fates)])
    show("Mutants", ["Pass", *fates], rows)
