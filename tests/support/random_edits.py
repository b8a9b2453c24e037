"""Chooses the edits that random_edits.dl makes."""

import random
import re
from pathlib import Path

RULES = Path(__file__).with_suffix(".dl")
_KINDS = list(dict.fromkeys(re.findall(r'pick\w*\("(\w+)"', RULES.read_text())))


def choices(seed, form):
    """Endless rows for the relation `choice`, less the function, on "mir" or "ll"."""
    rng = random.Random(seed)
    kinds = [kind for kind in _KINDS if not kind.endswith("_ll" if form == "mir" else "_mir")]
    while True:
        yield rng.choice(kinds), rng.randrange(1 << 20), rng.randint(-6, 6), rng.randrange(1 << 12)
