"""Short ways to run mirlog in tests."""

import functools
import subprocess
import sys
import textwrap

from click.testing import CliRunner

import mirlog
from mirlog.cli import main

query = functools.cache(mirlog.Query)
checker = functools.cache(mirlog.Checker)


@functools.cache
def pipeline(*passes, **settings):
    return mirlog.Pipeline(*passes, settings=settings)


def ask(module, body):
    """The answers, with entities as their names, and a lone column unwrapped."""
    rows = {tuple(str(v) if isinstance(v, mirlog.Entity) else v for v in row) for row in query(body).run(module).rows}
    return {row[0] if len(row) == 1 else row for row in rows}


def function(body, name="f", fields=""):
    """The text of a function, given its blocks."""
    indented = textwrap.indent(textwrap.dedent(body).strip("\n"), "  ")
    return f"---\nname: {name}\n{fields}body: |\n{indented}\n...\n"


def rewrite(text, *passes, mcpu="gfx900", mattr="", **settings):
    return pipeline(*passes, **settings).run(mirlog.parse(text, mcpu=mcpu, mattr=mattr)).module.text()


@functools.cache
def validator(effort):
    return mirlog.Validator(effort=effort)


def outcomes(old, new, effort=0.03, **target):
    """What validation says of each function that differs between two texts."""
    verdicts = validator(effort).compare(mirlog.parse(old, "old", **target), mirlog.parse(new, "new", **target))
    return {verdict.function: verdict.outcome for verdict in verdicts}


def run(*args, input=None):
    """A command, in this process."""
    return CliRunner().invoke(main, list(map(str, args)), input, catch_exceptions=False)


def cli(*args, cwd=None, input=None, **options):
    command = [sys.executable, "-P", "-m", "mirlog", *map(str, args)]
    return subprocess.run(command, cwd=cwd, input=input, capture_output=True, text=True, **options)
