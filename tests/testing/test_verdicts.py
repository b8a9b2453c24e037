"""`mirlog test` gives the verdicts of FileCheck-22, whether or not that is on PATH."""

import os
import random
import re
from collections import Counter

import pytest

from mirlog.cli import main
from mirlog.testing import run_test

import llvm

CASES = 3 * int(os.environ.get("MIRLOG_FUZZ", 100))

WORDS = ["a", "ab", "abc", "b", "%1", "%2", "%12", "use", "=", "x,", "[a]", "a.b", "3", "é", "{a}", "\\", "-"]
REGEXES = [
    *(".*", ".+", ".", "^", "$", "^$", " *", "a|ab", "ab|a", "a?(ab)?", "(a|ab)(c|bc)?", "[a-c]+", "[^ ]*", "[^a]"),
    *("%[0-9]+", "%[0-9]", "[0-9]*", "(,|$)", "(^| )", "a{1,2} ?", "[[:alpha:]]+", "[^[:space:]]+", "[-a]", "[\\t]"),
    *(r"\[a\]", r"a\.b", "(a*)*b", "(.*b)?", "^.*$", "..", "(a|b)+ "),
]
ODD_REGEXES = ["[[:space:]]", r"\d", "a||b", "(a", "a**", "[c-a]", "[]a]", "", "a{2", "*a", "()", "[a-c-e]", "a)"]
SUFFIXES = [*[""] * 6, *["-NEXT"] * 3, *["-DAG"] * 3, "-SAME", "-SAME", "-NOT", "-NOT", "-LABEL", "-EMPTY", "-COUNT-2"]
ODD_SUFFIXES = ["_NEXT", "-NOT-DAG", "-COUNT-0", "-COUNT-x", "-COUNT-02", "{ LITERAL }", "{X}", " ", "S", "-OTHER"]
ODD_PIECES = ["[[", "{{", "[[[R]]]", "[[ R]]", "[[#N:]]", "[[#N+1]]", "[[R:]]", "[[@LINE-9]]", "[[1]]", "]]", "}}"]
OPTIONS = [
    *("--match-full-lines", "--strict-whitespace", "--enable-var-scope", "--allow-empty", "-DR=a", "-D$G=%1"),
    *("--check-prefixes=CHECK,B", "--check-prefix B --check-prefix CHECK", "-check-prefix=B"),
]
ODD_OPTIONS = ["--implicit-check-not=b", "--ignore-case", "--check-prefix=RUN", "--check-prefixes=B,B", "--nope"]


def pick(rng, usual, odd):
    return rng.choice(odd if rng.random() < 0.02 else usual)


def random_piece(rng, word, defined):
    """Mostly one that matches the word, so that the later checks are reached."""
    regexes = [regex for regex in REGEXES if "[:" in regex or re.fullmatch(regex, word) or rng.random() < 0.15]
    regex, name = pick(rng, regexes, ODD_REGEXES), rng.choice(["R", "S", "$G"])
    kind = rng.choices(["word", "regex", "definition", "use", "line"], [12, 4, 3, 2 if defined else 0.1, 0.1])[0]
    used = rng.choice(defined or [name])
    if kind == "definition":
        defined.append(name)
    pieces = {"regex": "{{" + regex + "}}", "definition": f"[[{name}:{regex}]]", "use": f"[[{used}]]"}
    return pick(rng, [(pieces | {"word": word, "line": "[[@LINE+1]]"})[kind]], ODD_PIECES)


def random_case(rng):
    """The options, the check lines and the input."""
    words = rng.sample(WORDS, 5)
    lines = [rng.choices(words, k=rng.randint(0, 4)) for _ in range(rng.randint(0, 8))]
    ending = rng.choice(["\n", "\n", "\r\n"])
    text = "".join(
        rng.choice(["", "", " "]) + rng.choice([" ", " ", " \t"]).join(line) + rng.choice(["", "", " "]) + ending
        for line in lines
    )
    options = " ".join(pick(rng, OPTIONS, ODD_OPTIONS) for _ in range(rng.choice([0, 0, 0, 1, 1, 2])))
    checks, defined, at = [], [], -1
    for number in range(rng.randint(1, 5)):
        suffix = pick(rng, SUFFIXES if number else ["", "", "-LABEL", "-DAG", "-NOT"], [*ODD_SUFFIXES, "-NEXT"])
        at += suffix not in ("-SAME", "-NOT", "-DAG")
        source = lines[at] if 0 <= at < len(lines) and lines[at] and suffix != "-NOT" else rng.sample(words, 1)
        start = 0 if "full" in options else rng.randrange(len(source))
        chosen = source[start : None if "full" in options else start + rng.randint(1, 3)]
        pattern = rng.choice([" ", " ", " ", ""]).join(random_piece(rng, word, defined) for word in chosen)
        prefix = pick(rng, ["CHECK", "B"] if "B" in options else ["CHECK"], ["COM: CHECK", "X-CHECK", "B: CHECK"])
        modifier = "{LITERAL}" if rng.random() < 0.04 else ""
        checks.append(f"# {prefix}{suffix}{modifier}:{rng.choice(['', ' '])}{'' if suffix == '-EMPTY' else pattern}")
    return options, ending.join(checks) + rng.choice([ending, ending, ""]), text[: rng.choice([None, None, -1])]


@pytest.fixture
def verdicts(tmp_path, monkeypatch):
    """FileCheck's own, and mirlog's with and without it."""

    def verdicts(options, checks, text):
        test = tmp_path / "t.test"
        test.write_bytes(f"# RUN: FileCheck %s --input-file t.in {options}\n{checks}".encode())
        (tmp_path / "t.in").write_bytes(text.encode())
        theirs = llvm.tool("FileCheck-22", test, "--input-file", tmp_path / "t.in", *options.split(), check=False)
        with_it = run_test(test, main)
        with monkeypatch.context() as patch:
            patch.setenv("PATH", str(tmp_path))
            without = run_test(test, main)
        is_refused = "needs LLVM's FileCheck" in without.reason
        return "FAIL" if theirs.returncode else "PASS", with_it.status, "refused" if is_refused else without.status

    return verdicts


def test_random_check_files(verdicts):
    counts, wrong = Counter(), []
    for seed in range(CASES):
        case = random_case(random.Random(seed))
        theirs, with_it, without = verdicts(*case)
        if with_it != theirs or without not in (theirs, "refused"):
            wrong.append((theirs, with_it, without, *case))
        counts[without] += 1
    print(counts)
    assert wrong == []
    assert min(counts["PASS"], counts["FAIL"]) > CASES / 10
    assert counts["refused"] < CASES / 4


@pytest.mark.parametrize(
    ("options", "checks", "text", "verdict"),
    [
        ("--match-full-lines", "# CHECK: x\n# CHECK-NOT: S_NOP\n# CHECK: y\n", "x\nS_NOP 0\ny\n", "FAIL"),
        ("", "# CHECK: bb\n# CHECK-NEXT: [[R:%[0-9]+]]\n# CHECK: use [[R]]\n", "bb\n%1 = COPY %2\nuse %2\n", "FAIL"),
        ("--check-prefixes=A --check-prefixes=B", "# A: missing\n# B: a\n", "a\n", "FAIL"),
        ("", "# CHECK: {{a|ab}}\n# CHECK-SAME: b\n", "ab\n", "FAIL"),
        ("", "# CHECK: a\n# CHECK-NEXT: {{^ *$}}\n", "a\n \n", "FAIL"),
        ("", "# CHECK-DAG: a\n# CHECK-DAG: a\n", "a\n", "FAIL"),
        ("", "# a remark\n# CHECK-NOT: remark\n", "x\n# a remark\n", "FAIL"),
        ("--check-prefix=A", "# A: line [[@LINE+1]]\n# CHECK: missing\n", "line 3\n", "PASS"),
    ],
)
def test_subtle_verdicts(verdicts, options, checks, text, verdict):
    assert verdicts(options, checks, text) == (verdict, verdict, verdict)


@pytest.mark.parametrize(
    ("options", "checks"),
    [
        ("--implicit-check-not=z", "# CHECK: 1\n"),
        ("", "# CHECK: [[#N:]]\n# CHECK: [[#N+1]]\n"),
        ("", "# CHECK: 1{{[[:space:]]}}2\n"),
    ],
)
def test_the_rest_of_filecheck_needs_llvm(verdicts, options, checks):
    assert verdicts(options, checks, "1\n2\n") == ("PASS", "PASS", "refused")
