"""Follows a page of the manual from top to bottom, as a reader would: saves its files, and types its commands."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = ("tutorial.md", "cookbook.md", "database.md", "workbench.md", "evidence.md")

_NAMED = re.compile(r"(?:;|//|#) (\S+\.\w+)(, continued)?\n")


def commands(block):
    """Each command of a console block, with what it is to print. One goes on while a quote is open."""
    for part in re.split(r"(?m)^\$ ", block)[1:]:
        lines = part.splitlines(keepends=True)
        end = next(n for n in range(1, len(lines) + 1) if _is_whole("".join(lines[:n])))
        yield "".join(lines[:end]), "".join(lines[end:])


def _is_whole(command):
    try:
        return shlex.split(command.rstrip("\n")) is not None
    except ValueError:
        return False


def follow(page, folder):
    """Gives each command with the output that the page shows, and how it ran. A block may name its file on top."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    if not (folder / "examples").exists():
        (folder / "examples").symlink_to(ROOT / "examples")
    for language, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```$", (ROOT / "docs" / page).read_text()):
        if named := _NAMED.match(block):
            with (folder / named[1]).open("a" if named[2] else "w") as file:
                file.write(block)
        for command, shown in commands(block) if language == "console" else ():
            options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
            yield command, shown, subprocess.run(command, shell=True, cwd=folder, env=environment, **options)
