"""Feeds the readers damaged MIR, LLVM IR, bitcode and gzip. Each must give its text back, or a message.

    python tools/fuzz_readers.py examples/ ../llvm/test/CodeGen/AMDGPU --seconds 600 --keep build/fuzz

Every input is also queried and rewritten, as much is read only on demand. One that raises anything but `mirlog.Error`,
kills its process, or passes the caps on time and memory is kept, and the exit status is 1.
"""

import argparse
import gzip
import random
import re
import resource
import signal
import sys
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import mirlog
from mirlog.api.inputs import find_inputs
from mirlog.api.reading import Packing, decode_module, encode_module
from mirlog.batch.jobs import Done, Job
from mirlog.batch.processes import Processes
from mirlog.ir.formats import is_bitcode

SECONDS = 10
BYTES = 4 << 30
LARGEST_SAMPLE = 30_000

_TOKEN = re.compile(rb"\w+|\s+|.", re.DOTALL)
_ODD = rb"""( ) { } [ ] < > " ' ` /* */ ; : :: , = % $ @ ! # & * \ - . | ? 0x bb. %bb. 99999999999999999999""".split()
_ODD += [b"\n", b"\r\n", b"\t", b" ", b"\n---\n", b"\n...\n", b"\xff", b"\xc2\x85", b"\xe2\x80\xa8", b"\xd9\xa3", b"\1"]
_QUERIES = [
    "measure(_, _, N)",
    "function_field(_, Path, _)",
    "reg_class(_, Class)",
    "register_flag(_, Flag)",
    "annotation(_, Name, _)",
    "operand_text(X, _), operand_reg(X, R)",
]


def mutated(rng: random.Random, sample: bytes, donor: bytes) -> bytes:
    if is_bitcode(sample):
        tokens, spare = ([bytes([byte]) for byte in data] for data in (sample, donor))
    else:
        tokens, spare = _TOKEN.findall(sample), _TOKEN.findall(donor)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at, start = rng.randrange(len(tokens) + 1), rng.randrange(len(spare))
        end, kind = at + rng.choice([0, 1, 1, 2, 5, 20]), rng.random()
        piece = spare[start : start + rng.choice([1, 1, 3, 20])] if rng.random() < 0.6 else [rng.choice(_ODD)]
        if kind < 0.08:  # A long run finds what takes quadratic time, or recurses.
            text = b"".join(rng.choice([piece, tokens[at:end] or piece]))[:200]
            tokens[at:at] = [text * (rng.choice([300, 5000, 200_000]) // max(1, len(text)))]
        elif kind < 0.1:
            del tokens[at:]
        else:
            tokens[at:end] = piece if kind < 0.8 else []
    data = b"".join(tokens)
    return data if rng.random() < 0.98 else mutated(rng, gzip.compress(data, mtime=0), donor)


class Exercise:
    def __init__(self) -> None:
        self._readers: list[mirlog.Checker | mirlog.Query] = [mirlog.Checker(), *map(mirlog.Query, _QUERIES)]
        self._passes = [mirlog.Pipeline(name) for name in ("llc-readable", "si-pre-emit-peephole", "structurize")]

    def __call__(self, job: Job) -> Done:
        resource.setrlimit(resource.RLIMIT_AS, (BYTES, BYTES))
        signal.alarm(SECONDS)
        try:
            return Done(result=self._outcome(job.load(), job.source))
        finally:
            signal.alarm(0)

    def _outcome(self, data: bytes, name: str) -> str:
        try:
            module = decode_module(data, name, mcpu="" if b"target triple" in data else "gfx900")
        except mirlog.Error:
            return "refused"
        packing = Packing.of(data)
        assert packing.gzip or packing.bitcode or encode_module(module, packing) == data, "the text has changed"
        for reader in self._readers:
            with suppress(mirlog.Error):
                reader.run(module)
        for pipeline in self._passes:
            with suppress(mirlog.Error):
                pipeline.run(module)
        return "read"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("samples", nargs="+", help="files, folders or globs")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, default=Path("build/fuzz"), help="the folder for the inputs that fail")
    args = parser.parse_args()
    paths = [Path(source) for source, _ in find_inputs(args.samples)]
    samples = [(path.suffix, path.read_bytes()) for path in paths if 0 < path.stat().st_size <= LARGEST_SAMPLE]
    rng, outcomes = random.Random(args.seed), Counter[str]()
    with closing(Processes(Exercise(), 1)) as worker:
        deadline = time.monotonic() + args.seconds
        while time.monotonic() < deadline:
            suffix, sample = rng.choice(samples)
            data = mutated(rng, sample, rng.choice([sample, rng.choice(samples)[1]]))
            path = args.keep / f"{args.seed}-{outcomes.total()}{suffix}"
            worker.submit(0, Job(str(path), data=data))
            ((_, done),) = worker.collect()
            outcomes[f"{suffix} {done.result or 'FAILED'}"] += 1
            if done.failed:
                args.keep.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
                print(*done.messages, sep="\n", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in sorted(outcomes.items())))
    sys.exit(any("FAILED" in outcome for outcome in outcomes))


if __name__ == "__main__":
    main()
