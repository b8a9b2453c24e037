"""Stops llc at a point of its pipeline, and resumes it there."""

import functools
import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from ..api import parse
from ..engine import Error, Misuse, Span, suggestion
from ..ir import Module, is_bitcode
from .tools import Tools, is_mir, triple_of

# llc runs each attached pass along with the host before it, and only if it runs the host. So it can stop at one, but
# never start at one, and `-stop-after=HOST` and `-start-after=HOST` both take in the whole group.
_HOSTS = {
    "livevars",
    "phi-node-elimination",
    "twoaddressinstruction",
    "rename-independent-subregs",
    "machine-scheduler",
}
_ATTACHED = {"si-opt-vgpr-liverange", "si-lower-control-flow", "rewrite-partial-reg-uses", "si-wqm"}
_ATTACHED |= {"amdgpu-pre-ra-optimizations", "si-optimize-exec-masking-pre-ra", "si-form-memory-clauses"}
_HARMLESS_TWICE = "phi-node-elimination"
_ALLOCATOR, _REWRITER = "greedy", "virtregrewriter"


class Point(NamedTuple):
    """`side` is before, after or instead-of. `name` is as llc takes it, so `NAME,1` is a pass's second instance."""

    side: str
    name: str

    def __str__(self) -> str:
        return f"{'after' if self.side == 'after' else 'before'} {self.name}"


class Route(NamedTuple):
    """llc's arguments to stop and to start again, and the passes that it must be told to run in between."""

    stop: str
    between: Sequence[str]
    start: str


class Stopped(NamedTuple):
    module: Module
    route: Route
    log: str
    command: str


def route(point: Point, pipeline: Sequence[str]) -> Route:
    name = point.name.partition(",")[0]
    stop = f"-stop-{'after' if point.side == 'after' else 'before'}={point.name}"
    groups: list[list[str]] = [[]]
    for each in pipeline:
        if each in _HOSTS:
            groups.append([each])
        elif each in _ATTACHED:
            groups[-1].append(each)
    group = next((group for group in groups[1:] if name in group and len(group) > 1), None)
    if not group or (name == group[0] and point.side == "before"):
        return Route(stop, (), f"-start-{'before' if point.side == 'before' else 'after'}={point.name}")
    host, left = group[0], group[group.index(name) + (point.side != "before") :]
    if name == host and point.side == "after":
        stop = f"-stop-before={left[0]}"
    if host == _HARMLESS_TWICE and left and (name, point.side) != (host, "instead-of"):
        return Route(stop, (), f"-start-before={host}")
    return Route(stop, left, f"-start-after={host}")


class Splice:
    def __init__(self, tools: Tools, point: Point) -> None:
        self._tools, self._point = tools, point
        self._route = functools.cache(self._find_route)
        if not re.fullmatch(r"[-\w]+(,[0-9]{1,4})?", point.name, re.ASCII):
            raise Misuse.of(point.name, "expected the name of one of llc's passes, or NAME,N for a later instance")
        try:
            self._pipeline("", f"-stop-before={point.name}")
        except Error as error:
            if "is not registered" in str(error):
                hint = suggestion(point.name, self._pipeline(""))
                raise Misuse.of(point.name, f"llc has no pass of this name{hint}") from None
            raise Misuse(*error.diagnostics) from None

    def _pipeline(self, triple: str, *arguments: str) -> list[str]:
        """The passes that llc would run, with the analyses that they ask for."""
        empty = f'target triple = "{triple}"\n'.encode() if triple else b""
        _, said = self._tools.run("llc", empty, "--llc", "does not start", "-debug-pass=Arguments", *arguments)
        return re.findall(r" -(\S+)", said.partition("Pass Arguments:")[2].partition("\n")[0])

    def _find_route(self, triple: str) -> Route | str:
        """Or else what is wrong. llc itself would pass over a point that it never comes to, and then crash."""
        pipeline, (name, _, instance) = self._pipeline(triple), self._point.name.partition(",")
        if name not in pipeline:
            return f"llc does not run '{name}' for this target with these options{suggestion(name, pipeline)}"
        places = [number for number, each in enumerate(pipeline) if each == name]
        if int(instance or 0) >= len(places):
            return f"the instances of '{name}' count from 0, and llc runs only {len(places)}"
        earlier = pipeline[: places[int(instance or 0)] + (self._point.side != "before")]
        if [each for each in earlier if each in (_ALLOCATOR, _REWRITER)][-1:] == [_ALLOCATOR]:
            return f"llc cannot resume between {_ALLOCATOR} and {_REWRITER}, as MIR does not hold the allocation yet"
        found = route(self._point, pipeline)
        resumed = found.start.partition("=")[2]
        never = f"{resumed.partition(',')[0]},{len(pipeline)}"
        if self._pipeline(triple, f"-start-before={resumed}") == self._pipeline(triple, f"-start-before={never}"):
            return f"llc cannot resume at '{self._point.name}', which it runs only for the sake of another pass"
        return found

    def stop(self, data: bytes, name: str) -> Stopped:
        """The module at the point: LLVM IR before instruction selection, and MIR from then on."""
        data = _named(data.removeprefix(b"\xef\xbb\xbf"), name)
        found = self._route(self._triple(data, name))
        if isinstance(found, str):
            raise Error.at(Span(name), found)
        printed, log = self._tools.run("llc", data, name, f"fails on its way to {self._point.name}", found.stop)
        text = printed.decode(errors="surrogateescape")
        if "\n  bb." not in text:  # The machine functions are still empty.
            text = re.sub(r"(?m)^  ", "", text.removeprefix("--- |\n").partition("\n...\n")[0]) + "\n"
        module = parse(text, f"{name} ({self._point})", **self._tools.target)
        return Stopped(module, found, log, shlex.join(self._tools.command("llc", data, found.stop, name, "-o", "-")))

    def _triple(self, data: bytes, name: str) -> str:
        if is_bitcode(data):
            data, _ = self._tools.run("opt", data, name, "cannot read this", "-S")
        return triple_of(data)

    def resume(self, module: Module, found: Route, filetype: str) -> tuple[bytes, str]:
        if found.between:
            module = self._tools.run_passes(module, found.between)
        arguments = [
            f"-x={'mir' if is_mir(module) else 'ir'}",
            found.start,
            f"-filetype={filetype}",
        ]
        return self._tools.run("llc", self._tools.readable(module), module.file, "fails when it resumes", *arguments)


def _named(data: bytes, name: str) -> bytes:
    """llc reads standard input here, and would take that for the source's name. No line moves."""
    if is_bitcode(data) or re.search(rb"(?m)^\s*source_filename\b", data):
        return data
    escaped = re.sub(rb"[^ !#-\[\]-~]", lambda byte: b"\\%02X" % byte[0][0], name.encode(errors="surrogateescape"))
    return b'source_filename = "%s" %s' % (escaped, data)
