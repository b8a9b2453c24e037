"""Compiles dump_target.cpp against the user's LLVM. `mirlog target add` runs it to learn about each target."""

import ctypes.util
import os
import shlex
import subprocess
from pathlib import Path

from ..engine import Error, Span

_COMPONENTS = ("all-targets", "codegen")
_MOST_LINES = 12


def output(subject: str, doing: str, *command: str | Path) -> str:
    """What a program prints. If it fails, the error is about the `subject`, and says what it was `doing`."""
    environment = os.environ | {"LLVM_DISABLE_SYMBOLIZATION": "1"}
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", env=environment, check=False)
    except OSError as error:
        raise Error.at(Span(subject), f"{doing} needs {command[0]}, which cannot be run: {error.strerror}") from None
    if done.returncode:
        said = [line[:300] for line in done.stderr.splitlines() if line][:_MOST_LINES]
        raise Error.at(Span(subject), "\n  ".join([f"{doing} failed", *said]))
    return done.stdout


def build_dumper(llvm_config: str, program: Path) -> None:
    """It is linked statically, as it calls functions of AMDGPU's back end that the shared library hides."""

    def flags(*arguments: str) -> list[str]:
        return output(llvm_config, "finding its static libraries", llvm_config, "--link-static", *arguments).split()

    compiler = shlex.split(os.environ.get("CXX") or "c++")
    libraries = flags("--ldflags", "--libs", *_COMPONENTS)
    system = [found for flag in flags("--system-libs") if (found := _installed(flag))]
    source = Path(__file__).with_name("dump_target.cpp")
    doing = "compiling against its headers and static libraries"
    output(llvm_config, doing, *compiler, *flags("--cxxflags"), source, *libraries, *system, "-o", program)


def _installed(flag: str) -> str:
    """The linker's flag for a library of the system, or "" if that is not there.

    llvm-config lists all that any part of LLVM needs, by names that only their development packages provide.
    """
    if flag.startswith("-l"):
        name = ctypes.util.find_library(flag[2:])
        return (flag if os.path.isabs(name) else f"-l:{name}") if name else ""
    return flag if flag.startswith("-") or os.path.exists(flag) else ""
