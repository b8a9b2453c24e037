"""Mutated programs end in rows or in a message, never in a traceback or a crash."""

import os
import random
import re
from contextlib import suppress

import pytest

import mirlog
from mirlog.rules import LIBRARY

from test_errors import CASES as BAD
from test_language import CASES as GOOD

ROUNDS = int(os.environ.get("MIRLOG_FUZZ", "100"))
TOKEN = re.compile(r'"[^"\n]*"|[.#]?\w+|:-|<:|\s+|.')

PLAIN = [text + "\n.output r" for text, _ in GOOD.values()] + [
    text.replace("«", "") for text, _ in BAD if len(text) < 300
]
PASSES = [path.read_text() for path in sorted(LIBRARY.rglob("*.dl")) if "@[" in path.read_text()]


def mutate(rng, texts):
    tokens, donor = (TOKEN.findall(rng.choice(texts)) for _ in range(2))
    for _ in range(rng.choice([1, 1, 2, 4])):
        at, start = rng.randrange(len(tokens)), rng.randrange(len(donor))
        alike = [token for token in tokens + donor if token[0].isalnum() == tokens[at][0].isalnum() and token.strip()]
        swap = [rng.choice(alike or donor)]
        tokens[at : at + 1] = rng.choice(
            [swap, swap, swap, [" "], [tokens[at]] * 2, donor[start : start + rng.randint(1, 9)]]
        )
    return "".join(tokens)


@pytest.mark.parametrize("seed", range(8))
def test_plain_programs(seed):
    rng, outcomes = random.Random(seed), set()
    for _ in range(ROUNDS):
        text = mutate(rng, PLAIN)
        try:
            mirlog.Datalog(text, limits=mirlog.Limits(1000, 1 << 26)).run()
            outcomes.add("ran")
        except mirlog.Error as error:
            outcomes.add("refused")
            assert re.match(r".+: (error|warning): ", str(error)), text
    assert outcomes == {"ran", "refused"}


@pytest.mark.parametrize("seed", range(2))
def test_passes(seed, tmp_path):
    rng, refused = random.Random(seed), ROUNDS // 10
    for number in range(ROUNDS // 10):
        path = tmp_path / f"{number}.dl"
        path.write_text(mutate(rng, PASSES))
        with suppress(mirlog.Error):
            mirlog.Pipeline(path)
            refused -= 1
    assert refused
