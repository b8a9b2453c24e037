"""Finds the tests for `mirlog test`, runs their RUN lines, and gives each test its result.

A `mirlog` command in a RUN line runs in this process, which spares a start-up for each.
"""

import contextlib
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import click
from click.testing import CliRunner

from ..engine import Diagnostic, Error, Misuse, Span, StrPath, read_text
from .checks import Checks, Output
from .features import unmet_requirements
from .options import read_options
from .script import Command, RunLine, Script, read_script

SUFFIXES = (".mir", ".ll", ".dl", ".test")

_FILE_CHECK = re.compile(r"(?i)filecheck(-\d+)?")


class TestResult(NamedTuple):
    """The status is PASS, FAIL, SKIP or UPDATED. The reason of a test that passes holds its warnings."""

    file: str
    status: str
    reason: str = ""


def find_tests(inputs: Iterable[StrPath]) -> list[Path]:
    """In a folder, the files that have a RUN line. A file that is named is a test in any case."""
    found: list[Path] = []
    for path in map(Path, inputs):
        if not path.is_dir():
            found.append(path)
            continue
        files = (file for file in sorted(path.rglob("*")) if file.suffix.lower() in SUFFIXES and file.is_file())
        if not (tests := [file for file in files if b"RUN:" in file.read_bytes().replace(b"\0", b"")]):
            raise Misuse.of(str(path), f"none of this folder's {', '.join(SUFFIXES)} files has a RUN line")
        found += tests
    return list(dict.fromkeys(found))


def run_each_test(paths: Iterable[StrPath], main: click.Command, update: bool) -> Iterator[TestResult]:
    """Gives each result as soon as its test has ended."""
    for path in find_tests(paths):
        yield run_test(path, main, update)


def run_test(path: Path, main: click.Command, update: bool = False) -> TestResult:
    """`main` is what `mirlog` stands for in a RUN line."""
    try:
        with tempfile.TemporaryDirectory(prefix="mirlog-test-") as scratch:
            test = TestFile(path, scratch, main)
            if missing := unmet_requirements(test.script):
                return TestResult(str(path), "SKIP", f"needs {', '.join(missing)}")
            is_updated = False
            if update:
                from .update import update_checks

                is_updated = update_checks(path, lambda: TestFile(path, scratch, main))
                test = TestFile(path, scratch, main)
            warnings = test.check()
    except Error as error:
        return TestResult(str(path), "FAIL", str(error))
    return TestResult(str(path), "UPDATED" if is_updated else "PASS", "\n".join(map(str, warnings)))


class TestFile:
    """Its commands run in its own folder, so `%s` is just its name."""

    def __init__(self, path: Path, scratch: str, main: click.Command) -> None:
        self._main = main
        self.path = path
        self.text = read_text(path)
        name = path.name if path.name[0] not in "-@" else os.path.join(os.curdir, path.name)
        substitutions = {"s": name, "S": os.curdir, "t": os.path.join(scratch, "t")}
        self.script: Script = read_script(str(path), self.text, substitutions)
        if not self.script.runs:
            raise Error.at(Span(str(path)), "this file has no RUN line")

    def check(self) -> tuple[Diagnostic, ...]:
        outputs = list(self.outputs())
        return Checks(self.path, self.text, outputs).verify()

    def outputs(self) -> Iterator[Output]:
        """Run everything but FileCheck, and give what that would get.

        The firings of a command without a FileCheck wait for the next one, as it may read the result from a file.
        """
        waiting: dict[str, int] = {}
        has_run_mirlog = False
        for run in self.script.runs:
            has_run_mirlog |= any(command.words[0] == "mirlog" for command in run.commands)
            with contextlib.chdir(self.path.parent):
                output = self._pipe(run, {})._replace(may_have_comments=has_run_mirlog)
            yield output._replace(firings=output.firings or waiting) if output.options else output
            waiting = {} if output.options else output.firings or waiting

    def _pipe(self, run: RunLine, firings: dict[str, int]) -> Output:
        data = b""
        for command in run.commands:
            try:
                data = Path(command.files["<"]).read_bytes() if "<" in command.files else data
                if _FILE_CHECK.fullmatch(command.words[0]):
                    return self._for_file_check(run, command, data, firings)
                status, data, errors = _execute(self._main, command, data, firings)
                if "2>" in command.files:
                    Path(command.files["2>"]).write_bytes(errors)
                if ">" in command.files:
                    Path(command.files[">"]).write_bytes(data)
                    data = b""
            except OSError as error:
                raise Error.at(run.span, f"{error.filename}: {error.strerror}") from None
            if status < 0 or bool(status) != command.must_fail:
                ending = f"ended with status {status}" if status else "succeeded, but has to fail"
                # A difference is on standard output, and only its count on standard error.
                shown = data + errors if command.words[:2] == ["mirlog", "validate"] else errors or data
                printed = shown.decode(errors="replace").rstrip()
                raise Error.at(run.span._replace(text=""), f"{shlex.join(command.words)} {ending}\n{printed}".rstrip())
        return Output(run.span, None, "", firings)

    def _for_file_check(self, run: RunLine, command: Command, data: bytes, firings: dict[str, int]) -> Output:
        if command is not run.commands[-1] or command.must_fail:
            raise Error.at(run.span, "FileCheck must end its command, and cannot follow 'not'")
        options = read_options(run.span, command.words)
        if not os.path.samefile(options.check_file, self.path.name):
            raise Error.at(run.span, "FileCheck takes its CHECK lines from the test itself, as %s")
        if options.input_file != "-":
            data = Path(options.input_file).read_bytes()
        return Output(run.span, options, data.decode(errors="surrogateescape"), firings)


def _execute(main: click.Command, command: Command, data: bytes, firings: dict[str, int]) -> tuple[int, bytes, bytes]:
    """The status, the output and the errors. `rewrite` adds its rules' firings to `firings`."""
    if command.words[0] == "mirlog":
        result = CliRunner().invoke(main, command.words[1:], data, catch_exceptions=False, obj=firings)
        streams = (result.output_bytes, b"") if command.merges_errors else (result.stdout_bytes, result.stderr_bytes)
        return result.exit_code, *streams
    errors = subprocess.STDOUT if command.merges_errors else subprocess.PIPE
    done = subprocess.run(command.words, input=data, stdout=subprocess.PIPE, stderr=errors, check=False)
    return done.returncode, done.stdout, done.stderr or b""
