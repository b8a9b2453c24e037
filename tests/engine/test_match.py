"""A constant pattern is matched by a table in native code, which must agree with Python's own matcher."""

import itertools
import random
import re

import pytest

import mirlog
from mirlog.engine.codegen.automata import automaton

ATOMS = ["a", "b", "1", ".", "[ab]", "[^a]", r"\d", r"\W", r"\."]
REPEATS = ["", "", "", "*", "+", "?", "*?", "{2}", "{0}", "{0,2}", "{2,}"]
TEXTS = ["".join(letters) for length in range(5) for letters in itertools.product("ab1.é", repeat=length)]


def pattern(rng, depth=2):
    def item():
        is_group = depth and rng.random() < 0.3
        return (f"({pattern(rng, depth - 1)})" if is_group else rng.choice(ATOMS)) + rng.choice(REPEATS)

    return "|".join("".join(item() for _ in range(rng.randrange(4))) for _ in range(rng.randint(1, 2)))


def matches(patterns):
    literals = (each.replace("\\", "\\\\") for each in patterns)
    rules = "".join(f'r({n}, T) :- text(T), match("{literal}", T).\n' for n, literal in enumerate(literals))
    program = mirlog.Datalog(f".decl text(t: symbol) input\n{rules}.output r")
    return program.run({"text": [(text,) for text in TEXTS]})["r"]


def expected(patterns):
    return {(n, text) for n, each in enumerate(patterns) for text in TEXTS if re.fullmatch(each, text, re.ASCII)}


def test_random_patterns():
    rng = random.Random(0)
    patterns = [pattern(rng) for _ in range(150)]
    assert sum(automaton(each) is not None for each in patterns) > 100
    assert matches(patterns) == expected(patterns)


@pytest.mark.parametrize(
    ("text", "is_native"),
    [("^a|b$", True), ("(?:ab)+", True), (r"(.)\1", False), ("(?!a).", False), ("é+", False), ("a$|b", False)],
)
def test_what_is_left_to_python(text, is_native):
    assert (automaton(text) is not None) == is_native
    assert matches([text]) == expected([text]) != set()


def test_posix_classes():
    patterns = ["[[:alpha:]]+", "[^[:digit:].]*"]
    assert all(map(automaton, patterns))
    assert matches(patterns) == expected(["[ab]+", "[abé]*"])


def test_nested_repetitions_take_linear_time():
    assert mirlog.Datalog(f'r(1) :- !match("(a+)+b", "{"a" * 100}").\n.output r').run() == {"r": {(1,)}}
