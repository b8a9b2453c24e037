"""What only another Python than this one would show."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
BRACKETS = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?>|\(|\)[*+]\+|\)")


def plain_possessive_groups(line):
    opened = []
    for token in BRACKETS.findall(line):
        if token[0] == "(":
            opened.append(token)
        elif token[0] == ")" and opened and opened.pop() == "(" and token != ")":
            yield token


def test_a_group_that_repeats_possessively_is_atomic():
    """Before Python 3.11.5, as in Debian 12, `(?:ab)*+` keeps the `a` of a last attempt that failed."""
    assert list(plain_possessive_groups(r'compile(r"(?:a[)]\)b)*+(?>c)*+(d)*")')) == [")*+"]
    files = [path for folder in ("engine", "ir", "mirlog") for path in (ROOT / folder).rglob("*")]
    lines = [line for path in files if path.suffix in (".py", ".lark") for line in path.read_text().split("\n")]
    assert [line for line in lines if any(plain_possessive_groups(line))] == []
