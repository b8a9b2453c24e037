"""Runs the user's llc, opt and the LLVM tools beside them, and turns their failures into messages.

`Tools` serves `mirlog compile`, `compare`, `bisect`, `reduce`, `validate` and `rewrite --verify`. So they all find llc
in the same way, pass it the same target options, and hand it MIR in a spelling that it can read.
"""

import copy
import functools
import os
import re
import shlex
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress

from ..api import Pipeline, note, parse
from ..engine import Diagnostic, Error, Misuse, Span
from ..ir import ADD_REMEDY, Module, architecture_of, is_bitcode, target_named, without_graph

_DEFAULTS = ("llc-22", "llc")
_DEFAULT_TRIPLE = "amdgcn-amd-amdhsa"
_TRIPLE = re.compile(rb'^(?:source_filename = "[^"]*")?[ \t]*target\s+triple\s*=\s*"([^"]*)"', re.MULTILINE)
_LOCATED = re.compile(r"<stdin>:(\d+):(\d+): (?:error: )?(.*)")
_MOST_LINES = 30

REPORT_FRAMES = "-pass-remarks-analysis=stack-frame-layout"
FRAME_REPORT = re.compile(r"(?m)^remark: .*\nFunction: (.*)\n((?:(?:Offset: |    ).*\n)*)")
"""What that option makes llc say of each function: its name, and the slots of its frame."""


Choice = tuple[str, Sequence[str]]
"""An llc, which is "" for the default one, and further arguments for it."""


def triple_of(data: bytes) -> str:
    found = _TRIPLE.search(data)
    return found[1].decode(errors="replace") if found else ""


def is_mir(module: Module) -> bool:
    return module.functions[0].form == "mir" if module.functions else bool(re.match(r"\ufeff?\s*[-#]", module.tail))


class Tools:
    """`target` has mcpu, mattr and mtriple."""

    def __init__(self, choice: Choice, target: Mapping[str, str]) -> None:
        program, arguments = choice
        found = next(filter(None, map(shutil.which, [program] if program else _DEFAULTS)), None)
        if not found:
            wanted = f"'{program}' is not a program" if program else "there is no llc-22 or llc on PATH"
            raise Misuse.of("--llc", f"{wanted}; this needs LLVM 22's llc")
        self._llc = found
        self.arguments = list(arguments)
        self.target = dict(target)
        self._readable = Pipeline("llc-readable")

    def with_options(self, arguments: Sequence[str], mcpu: str) -> "Tools":
        """The same tools, with further arguments for every run of llc, and for another CPU if one is given."""
        tools = copy.copy(self)
        tools.arguments = [*self.arguments, *arguments]
        tools.target = self.target | {"mcpu": mcpu} if mcpu else self.target
        return tools

    def readable(self, module: Module) -> bytes:
        """A module as LLVM can read it, line for line."""
        if is_mir(module):
            text = without_graph(self._readable.run(module).module.text()).replace("\r\n", "\n")
            text = re.sub(r"\n\t+", lambda tabs: tabs[0].replace("\t", "  "), text)  # YAML forbids them.
        else:
            text = module.text()
        return text.removeprefix("\ufeff").encode(errors="surrogateescape")

    def command(self, tool: str, data: bytes, *arguments: str) -> list[str]:
        """A tool is the one beside llc. Where nothing names a target, it is AMDGPU, as it is to mirlog's readers."""
        folder, name = os.path.split(self._llc)
        options = {"mtriple": "" if is_bitcode(data) or triple_of(data) else _DEFAULT_TRIPLE}
        options |= {option: value for option, value in self.target.items() if value}
        flags = [f"-{option}={value}" for option, value in options.items() if value]
        if tool not in ("llc", "opt"):  # The others spell the target's options differently, so the caller gives them.
            flags = []
        if tool != "llc":
            return [os.path.join(folder, name.replace("llc", tool, 1)), *flags, *arguments]
        if any(re.match(r"--?(mtriple|march)\b", argument) for argument in self.arguments):
            flags = [flag for flag in flags if not flag.startswith("-mtriple")]
        return [self._llc, *flags, *self.arguments, *arguments]

    def run(self, tool: str, data: bytes, name: str, doing: str, *arguments: str) -> tuple[bytes, str]:
        """What a tool prints for some input, on standard output and on standard error."""
        command = self.command(tool, data, *arguments)
        if tool == "llc" and data:
            _compare_versions(
                self._llc, architecture_of(self.target.get("mtriple") or triple_of(data) or _DEFAULT_TRIPLE)
            )
        environment = os.environ | {"LLVM_DISABLE_SYMBOLIZATION": "1"}
        streams = ["-"] if tool == "llvm-nm" else ["-o", "-"]
        try:
            done = subprocess.run([*command, *streams], input=data, capture_output=True, env=environment, check=False)
        except OSError as error:
            raise Error.at(Span(name), f"cannot run {command[0]}: {error.strerror}") from None
        said = done.stderr.decode(errors="replace")
        if done.returncode:
            raise Error(_failure(command, done.returncode, said, data, name, f"{tool} {doing}"))
        return done.stdout, said.replace("<stdin>", name)

    def verify(self, result: Module, source: Module) -> None:
        """Raises `Error` unless LLVM reads the result and its verifier accepts it."""
        try:
            self.check(result, "rejects the result")
        except Error as error:
            try:
                self.check(source, "")
            except Error:
                remark = Diagnostic(Span(source.file), "the input is rejected too", "note")
                raise Error(*error.diagnostics, remark) from None
            raise

    def check(self, module: Module, doing: str) -> None:
        if is_mir(module):
            arguments = ["llc", "-x=mir", "-run-pass=none", "-verify-machineinstrs", "-simplify-mir"]
        else:
            arguments = ["opt", "-passes=verify", "-disable-output"]
        self.run(arguments[0], self.readable(module), module.file, doing, *arguments[1:])

    def run_passes(self, module: Module, names: Sequence[str]) -> Module:
        """LLVM's own passes. With none, this is the module as LLVM spells it."""
        if is_mir(module):
            arguments = ["llc", "-x=mir", f"-run-pass={','.join(names) or 'none'}"]
        else:
            arguments = ["opt", "-S", f"-passes={','.join(names) or 'verify'}"]
        doing = f"fails in {', '.join(names)}" if names else "cannot read this back"
        printed, _ = self.run(arguments[0], self.readable(module), module.file, doing, *arguments[1:])
        return parse(printed.decode(errors="surrogateescape"), module.file, **self.target)


@functools.cache
def _compare_versions(llc: str, architecture: str) -> None:
    """Points out, once, that llc is of another release than the table that rules see its opcodes through."""
    with suppress(OSError):
        said = subprocess.run([llc, "--version"], stdin=subprocess.DEVNULL, capture_output=True, check=False).stdout
        version = re.search(rb"LLVM version (\d+)", said)
        target = target_named(architecture)
        if version and target.is_known and (release := f"LLVM {int(version[1])}") != target.release:
            note(llc, f"this is {release}, but the table for {architecture} is from {target.release}; {ADD_REMEDY}")


def _failure(command: list[str], status: int, said: str, data: bytes, name: str, what: str) -> Diagnostic:
    """The verifier prints a whole function before its findings, and a crash ends with a backtrace."""
    said, _, backtrace = FRAME_REPORT.sub("", said).partition("PLEASE submit a bug report")
    if running := re.search(r"Running pass ('.*' on function '.*')", backtrace):
        what += f", in {running[1]}"
    said = said[max(0, said.find("*** Bad machine code")) :].strip()
    ran = (Span(name), f"the command was: {shlex.join(command)}")
    if status > 0 and (found := _LOCATED.search(said)):
        line = int(found[1])
        text = b"".join(data.split(b"\n", line)[line - 1 : line])
        span = Span(name, line, max(1, int(found[2])), text.decode(errors="replace"))
        return Diagnostic(span, f"{what}: {found[3]}", notes=(ran,))
    lines = [line[:300] for line in said.replace("<stdin>", name).split("\n") if line][:_MOST_LINES]
    return Diagnostic(Span(name), "\n  ".join([f"{what} ({ending(status)})", *lines]), notes=(ran,))


def ending(status: int) -> str:
    """How a process ended, in words. A negative status is a signal."""
    if status >= 0:
        return f"exit status {status}"
    return signal.strsignal(-status) or f"signal {-status}"
