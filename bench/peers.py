"""Runs one of bench/programs with clingo or pyDatalog, on fact files. It must have only numbers, atoms and `!=`."""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

Facts = Iterable[tuple[str, list[int]]]


def with_clingo(rules: list[str], facts: Facts, output: str, _arity: int) -> str:
    """Grounding alone derives everything in such a program."""
    program = "".join([*rules, *(f"{name}({','.join(map(str, row))})." for name, row in facts)])
    command = [sys.executable, "-m", "clingo", "--mode=gringo", "--text"]
    ground = subprocess.run(command, input=program, text=True, capture_output=True, check=True).stdout
    return "\n".join(re.findall(rf"^{output}\((.*)\)", ground, re.MULTILINE)).replace(",", "\t")


def with_pydatalog(rules: list[str], facts: Facts, output: str, arity: int) -> str:
    from pyDatalog import pyDatalog

    for name, row in facts:
        pyDatalog.assert_fact(name, *row)
    for head, body in (rule.split(":-") for rule in rules):
        conditions = re.findall(r"\w+\([^)]*\)|\w+ != \w+", body)
        pyDatalog.load(f"{head} <= {' & '.join(f'({condition})' for condition in conditions)}")
    rows = pyDatalog.ask(f"{output}({', '.join(f'X{n}' for n in range(arity))})").answers
    return "\n".join("\t".join(map(str, row)) for row in rows)


def main() -> None:
    peers = {"clingo": with_clingo, "pyDatalog": with_pydatalog}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=peers)
    parser.add_argument("program", type=Path)
    parser.add_argument("-F", dest="facts", type=Path, required=True)
    parser.add_argument("-D", dest="out", type=Path, required=True)
    args = parser.parse_args()
    text = args.program.read_text()
    (output,) = re.findall(r"^\.output (\w+)$", text, re.MULTILINE)
    (columns,) = re.findall(rf"^\.decl {output}\((.*)\)", text, re.MULTILINE)
    rules = [line for line in text.splitlines() if ":-" in line]
    lines = ((path.stem, line) for path in args.facts.iterdir() for line in path.read_text().splitlines())
    facts = ((name, list(map(int, line.split()))) for name, line in lines)
    answer = peers[args.peer](rules, facts, output, columns.count(":"))
    (args.out / f"{output}.csv").write_text(answer + "\n")


if __name__ == "__main__":
    main()
