"""Makes random edits to real functions, and holds what mirlog says of each against LLVM's verifier.

    python tests/corpus/sweep_edits.py --count 100000 --keep build/edits FILE.ll...

It takes the small functions of each file, as LLVM IR and as MIR at several stages. An action that changes nothing is
not counted. It prints the first of each kind of result that mirlog gives and LLVM rejects, and then counts by cause.
It needs llvm-22-dev and a C++ compiler.
"""

import argparse
import bisect
import difflib
import itertools
import math
import random
import re
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

import mirlog
from mirlog.ir.edit.finishing import Finishing
from mirlog.ir.edit.mir.review import Review

import llvm
from random_edits import RULES, choices

GENERIC_STAGES = ["irtranslator", "regbankselect"]
STAGES = ["finalize-isel", "machine-scheduler", "prologepilog", "livedebugvalues"]
FUNCTIONS_PER_FILE = 4
LINES_PER_FUNCTION = range(12, 70)
MOST_BYTES = 60_000
EDITS_PER_TURN = {".mir": 96, ".ll": 48}
TURNS_PER_BATCH = 20
LONGEST_CAUSE = 90

WRONG, VERIFIED = "WRONG", "verified"
RIGHTLY, STRICTLY = "refused, as LLVM does", "refused, though LLVM accepts it"
EARLY, BY_LLVM = "refused with no result", "refused by LLVM's own verifier"


class Edit(NamedTuple):
    """The refusal is empty if mirlog accepts the edit, and the text if there is no result."""

    path: Path
    choice: tuple
    refusal: str
    text: str


# LLVM


def built_verifier(folder):
    if not (program := folder / "verifier").exists():
        options = llvm.tool("llvm-config-22", "--cxxflags", "--ldflags", "--libs").stdout.split()
        llvm.tool("c++", str(Path(__file__).with_name("verifier.cpp")), "-o", str(program), *options)
    return program


def complaints(program, triple, texts):
    """What LLVM has against each text, if anything."""
    with tempfile.TemporaryFile() as requests, tempfile.TemporaryFile() as answers:
        requests.writelines(b"%d\n%b" % (len(data), data) for data in map(str.encode, texts))
        requests.seek(0)
        subprocess.run([program, triple, ""], stdin=requests, stderr=answers, check=True)
        answers.seek(0)
        printed = re.findall(r"([^\0]*)\0([01])\n", answers.read().decode(errors="replace"))
    assert len(printed) == len(texts)
    return [first_complaint(said) if status == "1" else "" for said, status in printed]


def first_complaint(said):
    found = re.search(r"Bad machine code: (.*) \*\*\*", said) or re.search(r"error: (?:\S+:\d+:\d+: )?(.*)", said)
    return found[1] if found else said.partition("\n")[0] or "LLVM crashes"


def samples(source, folder):
    """Files that each have one function of the source at one stage. They are made only once."""
    if not (own := folder / f"{source.parent.name}-{source.stem}").exists():
        own.mkdir()
        bodies = re.findall(r"^define .*?@([\w.]+)\((.*?)^}", source.read_text(), re.MULTILINE | re.DOTALL)
        names = [name for name, body in bodies if body.count("\n") in LINES_PER_FUNCTION and " br " in body]
        for number, name in enumerate(random.Random(source.stem).sample(names, min(len(names), FUNCTIONS_PER_FILE))):
            text = llvm.tool("llvm-extract-22", "-S", f"-func={name}", str(source), "-o", "-").stdout
            if len(text) < MOST_BYTES:
                (own / f"{number}.ll").write_text(text)
                for stage in STAGES:
                    (own / f"{number}.{stage}.mir").write_text(llvm.compile_to(text, f"-stop-after={stage}"))
                for stage in GENERIC_STAGES:
                    done = llvm.llc(text, "-global-isel", "-global-isel-abort=1", f"-stop-after={stage}", check=False)
                    if done.returncode == 0:
                        (own / f"{number}.{stage}.mir").write_text(llvm.readable(done.stdout))
    return sorted(own.iterdir())


# mirlog


class Editing:
    """Makes edits. The checks at the end of a pass only note what they find in MIR, so that LLVM can judge that too."""

    def __init__(self):
        self._pipeline, self._refusals = mirlog.Pipeline(RULES), {}
        strict_check = Finishing.check

        def check(finishing, culprit):
            self._facts = facts = finishing.inputs
            if facts.functions[0].form == "ll":
                strict_check(finishing, culprit)
            for _, reader in finishing.rows("undefined_read"):
                self._note(facts.function("Instr", reader), "it takes away the only definition of a register")
            for block, _, message in sorted(finishing.rows("fault")):
                self._note(facts.function("Block", block), f"a block {message}")

        def refuse_unsound(review, _):
            for instruction, *_, message in sorted(review.faults()):
                self._note(self._facts.function("Instr", instruction), message)

        Finishing.check, Review.refuse_unsound = check, refuse_unsound

    def _note(self, function, message):
        self._refusals.setdefault(function.scope, message)

    def edits(self, path, chosen):
        """A pass costs little more for many functions than for one, so each edit of MIR gets a copy in one module."""
        text = path.read_text()
        if path.suffix == ".ll":
            module = mirlog.parse(text)
            return [edit for choice in chosen for edit in self._attempt(path, module, {0: choice})]
        embedded, start, function = text.partition("\n---\nname:")
        return self._attempt(path, mirlog.parse(embedded + (start + function) * len(chosen)), dict(enumerate(chosen)))

    def _attempt(self, path, module, chosen):
        """An error stops the whole pass, so that is run again without the edit that has caused it."""
        edits, starts = [], [function.line for function in module.functions]
        while chosen:
            self._refusals.clear()
            try:
                result = self._pipeline.run(module, facts={"choice": [(n, *choice) for n, choice in chosen.items()]})
                return edits + list(self._results(path, module, result.module, chosen))
            except mirlog.Error as error:
                message = error.diagnostics[0].message
                culprit = bisect.bisect(starts, error.diagnostics[0].span.line) - 1
            except Exception:
                message, culprit = traceback.format_exc(), None
            if len(chosen) == 1:
                (culprit,) = chosen
            elif culprit not in chosen:
                halves = (dict(list(chosen.items())[half::2]) for half in (0, 1))
                return edits + [edit for half in halves for edit in self._attempt(path, module, half)]
            edits.append(Edit(path, chosen.pop(culprit), self._refusals.get(culprit, message), ""))
        return edits

    def _results(self, path, module, result, chosen):
        before, after = (re.split(r"(?=\n---\nname:)", each.text()) for each in (module, result))
        for number, choice in chosen.items():
            old, new = ("".join(parts[:1] + parts[number + 1 : number + 2]) for parts in (before, after))
            if new != old:
                yield Edit(path, choice, self._refusals.get(number, ""), new)


# The comparison


def judged(program, triple, edits):
    """Each edit with its outcome and the cause of that."""
    answers = iter(complaints(program, triple, [edit.text for edit in edits if edit.text]))
    verdicts = []
    for edit in edits:
        if not edit.text:
            outcome = WRONG if edit.refusal.startswith("Traceback") else BY_LLVM if "LLVM's" in edit.refusal else EARLY
            verdicts.append((edit, outcome, edit.refusal))
        elif complaint := next(answers):
            verdicts.append((edit, RIGHTLY if edit.refusal else WRONG, complaint))
        else:
            verdicts.append((edit, STRICTLY if edit.refusal else VERIFIED, edit.refusal))
    return verdicts


def in_general(message):
    """Without the names and numbers of its case."""
    cause = re.sub(r".*cannot be applied: |^after \S+ ", "", message)
    return re.sub(r"`.*?`|'.*?'|\S*[$%@\d_]\S*|\b[A-Z]{2}\S*|(?<=class )\S+", "_", cause)[:LONGEST_CAUSE]


def show(edit, cause):
    changes = difflib.unified_diff(edit.path.read_text().split("\n"), edit.text.split("\n"), n=0, lineterm="")
    lines = [line[:200] for line in changes if edit.text and not line.startswith(("---", "+++", "@@"))]
    print(f"{cause}: {edit.path} {edit.choice}", *lines[-8:], sep="\n", flush=True)


def valid_samples(program, sources, folder):
    """By triple."""
    found = defaultdict(dict)
    for path in (path for source in sources for path in samples(source, folder)):
        text = path.read_text()
        found[re.search(r'target triple = "(.*)"', text)[1]][path] = text
    return {
        triple: [
            path for path, said in zip(texts, complaints(program, triple, texts.values()), strict=True) if not said
        ]
        for triple, texts in found.items()
    }


def sweep(program, paths, count, seconds, rng):
    """Gives each edit's triple and verdict. LLVM judges one batch while the next is made."""
    editing, made, pending, end = Editing(), 0, (), time.monotonic() + seconds
    with ThreadPoolExecutor(1) as pool:
        for triple in itertools.cycle(paths):
            edits, is_done = [], made >= count or time.monotonic() > end
            for path in () if is_done else rng.choices(paths[triple], k=TURNS_PER_BATCH):
                chosen = itertools.islice(choices(rng.random(), path.suffix[1:]), EDITS_PER_TURN[path.suffix])
                edits += editing.edits(path, list(chosen))
            if pending:
                yield from ((pending[0], *verdict) for verdict in pending[1].result())
            if is_done:
                return
            made, pending = made + len(edits), (triple, pool.submit(judged, program, triple, edits))
            print(f"{made} edits", file=sys.stderr)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seconds", type=float, default=math.inf, help="stop early, after this long")
    parser.add_argument("--seed", default="")
    parser.add_argument("--keep", type=Path, required=True, help="a folder for the verifier and the functions")
    options = parser.parse_args()
    options.keep.mkdir(parents=True, exist_ok=True)

    program = built_verifier(options.keep)
    paths = valid_samples(program, options.sources, options.keep)
    outcomes, causes, places, used = Counter(), defaultdict(Counter), Counter(), set()
    verdicts = sweep(program, paths, options.count, options.seconds, random.Random(options.seed))
    for triple, edit, outcome, message in verdicts:
        cause = in_general(message)
        outcomes[outcome] += 1
        causes[outcome][cause] += 1
        places[triple.partition("-")[0] + edit.path.suffix] += 1
        used.add(edit.path)
        if outcome == WRONG and causes[outcome][cause] <= 2:
            show(edit, message)

    print(f"{outcomes.total()} edits of {len(used)} files: {dict(places)}")
    for outcome, count in outcomes.most_common():
        print(count, outcome)
        for cause, count in causes[outcome].most_common() if outcome in (WRONG, STRICTLY, EARLY) else ():
            print(f"  {count:6} {cause}")
    return WRONG in outcomes


if __name__ == "__main__":
    sys.exit(main())
