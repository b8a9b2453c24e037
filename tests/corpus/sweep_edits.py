"""Makes random edits to real functions, and holds what mirlog says of each against LLVM's verifier.

    python tests/corpus/sweep_edits.py --count 100000 --keep build/edits FILE.ll...

It takes the small functions of each file, as LLVM IR and as MIR at several stages. An action that changes nothing is
not counted. It prints the first of each kind of result that mirlog gives and LLVM rejects, and then counts by cause.
It needs llvm-22-dev and a C++ compiler.
"""

import argparse
import difflib
import itertools
import random
import re
import subprocess
import sys
import traceback
from collections import Counter, defaultdict
from pathlib import Path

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
EDITS_PER_TURN = 25
LONGEST_CAUSE = 90


class Verifier:
    """A running verifier.cpp."""

    def __init__(self, program, triple):
        pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
        self._process = subprocess.Popen([program, triple, ""], **pipes)

    def complaint(self, text):
        data = text.encode()
        self._process.stdin.write(b"%d\n%b" % (len(data), data))
        self._process.stdin.flush()
        printed = b""
        while b"\0" not in (line := self._process.stderr.readline()):
            assert line, printed
            printed += line
        if line.endswith(b"0\n"):
            return ""
        said = printed.decode(errors="replace")
        found = re.search(r"Bad machine code: (.*) \*\*\*", said) or re.search(r"error: (?:\S+:\d+:\d+: )?(.*)", said)
        return found[1] if found else said.partition("\n")[0] or "LLVM crashes"


def built_verifier(folder):
    if not (program := folder / "verifier").exists():
        options = llvm.tool("llvm-config-22", "--cxxflags", "--ldflags", "--libs").stdout.split()
        llvm.tool("c++", str(Path(__file__).with_name("verifier.cpp")), "-o", str(program), *options)
    return program


def samples(source, folder):
    """Files that each have one function of the source at one stage. They are made only once."""
    if not (own := folder / source.stem).exists():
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


def note_refusals(refusals):
    """The checks at the end of a pass now only note their errors, so that LLVM can judge the result too."""

    def lenient(check):
        def checked(*arguments):
            try:
                check(*arguments)
            except mirlog.Error as error:
                refusals.append(error)

        return checked

    Finishing.check, Review.refuse_unsound = lenient(Finishing.check), lenient(Review.refuse_unsound)


def in_general(message):
    """Without the names and numbers of its case."""
    cause = re.sub(r".*cannot be applied: |^after \S+ ", "", message)
    return re.sub(r"`.*?`|'.*?'|\S*[$%@\d_]\S*|\b[A-Z]{2}\S*|(?<=class )\S+", "_", cause)[:LONGEST_CAUSE]


def judged(pipeline, module, choice, verifier, refusals):
    """An outcome, its cause, and the text if there is one."""
    refusals.clear()
    try:
        result = pipeline.run(module, facts={"choice": [choice]})
    except mirlog.Error as error:
        message = error.diagnostics[0].message
        return "refused by LLVM's own verifier" if "LLVM's" in message else "refused with no result", message, ""
    except Exception:
        if refusals:
            return "refused with no result", refusals[0].diagnostics[0].message, ""
        return "WRONG", "traceback", traceback.format_exc()
    if not (result.changed or refusals):
        return "", "", ""
    complaint = verifier.complaint(text := result.module.text())
    if refusals:
        outcome = "refused, as LLVM does" if complaint else "refused, though LLVM accepts it"
        return outcome, refusals[0].diagnostics[0].message, text
    return "WRONG" if complaint else "verified", complaint, text


def show(path, choice, cause, before, after):
    changes = difflib.unified_diff(before.split("\n"), after.split("\n"), n=0, lineterm="")
    lines = [line[:200] for line in changes if not line.startswith(("---", "+++", "@@"))]
    print(
        f"{cause}: {path} {choice}", *(after.split("\n") if cause == "traceback" else lines)[-8:], sep="\n", flush=True
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", default="")
    parser.add_argument("--keep", type=Path, required=True, help="a folder for the verifier and the functions")
    options = parser.parse_args()
    options.keep.mkdir(parents=True, exist_ok=True)

    program, verifiers, by_triple = built_verifier(options.keep), {}, defaultdict(list)
    for path in (path for source in options.sources for path in samples(source, options.keep)):
        triple = re.search(r'target triple = "(.*)"', text := path.read_text())[1]
        if triple not in verifiers:
            verifiers[triple] = Verifier(program, triple)
        by_triple[triple].append((path, text))

    pipeline, refusals, rng = mirlog.Pipeline(RULES), [], random.Random(options.seed)
    note_refusals(refusals)
    outcomes, causes, places, used = Counter(), Counter(), Counter(), set()
    for triple in itertools.cycle(by_triple):
        if outcomes.total() >= options.count:
            break
        path, before = rng.choice(by_triple[triple])
        if verifiers[triple].complaint(before):
            continue
        module, form = mirlog.read(path), path.suffix[1:]
        used.add(path)
        for choice in itertools.islice(choices(rng.random(), form), EDITS_PER_TURN):
            outcome, message, after = judged(pipeline, module, choice, verifiers[triple], refusals)
            if outcome:
                cause = in_general(message)
                outcomes[outcome] += 1
                places[triple, form] += 1
                causes[outcome, cause] += 1
                if outcome == "WRONG" and causes[outcome, cause] <= 2:
                    show(path, choice, message, before, after)

    print(f"{outcomes.total()} edits of {len(used)} files: {dict(places)}")
    for outcome, count in outcomes.most_common():
        print(count, outcome)
        if outcome in ("WRONG", "refused, though LLVM accepts it", "refused with no result"):
            for (own, cause), count in causes.most_common():
                if own == outcome:
                    print(f"  {count:6} {cause}")
    return "WRONG" in outcomes


if __name__ == "__main__":
    sys.exit(main())
