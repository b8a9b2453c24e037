"""Finds the arguments that stop llc before, after or instead of one of its passes, and that start it there again.

Such a place is called a point. splice.py stops llc at one, so that rule passes can edit the code in the middle of the
pipeline, and then lets llc finish. Plain `-stop-before` and `-start-before` do not work at every pass, so this module
works around the exceptions, or says why a point cannot be used.
"""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

from ..engine import Error, Misuse, suggestion
from .tools import Tools

# AMDGPU attaches some passes to a standard one, their host, with TargetPassConfig::insertPass.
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
_ALLOCATOR = "greedy"
_REWRITER = "virtregrewriter"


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


class Place(NamedTuple):
    """Where a point lies in one target's pipeline.

    `control` is the route that leaves out none of llc's passes, for a baseline to compare with. It differs from `route`
    only at an instead-of point.
    """

    route: Route
    control: Route
    earlier: Sequence[str]
    later: Sequence[str]

    @property
    def is_amdgpu(self) -> bool:
        return "amdgpu-resource-usage" in [*self.earlier, *self.later]

    @property
    def in_machine_code(self) -> bool:
        return any(each.endswith("-isel") or each == "irtranslator" for each in self.earlier)

    @property
    def in_allocation(self) -> bool:
        """Whether some kinds of register are allocated here, and others are still to be."""
        return _REWRITER in self.earlier and _REWRITER in self.later

    @property
    def last_rewriter(self) -> str:
        """The name of the pass that ends register allocation."""
        return f"{_REWRITER},{[*self.earlier, *self.later].count(_REWRITER) - 1}"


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
    host = group[0]
    position = group.index(name)
    left = group[position:] if point.side == "before" else group[position + 1 :]
    if name == host and point.side == "after":
        stop = f"-stop-before={left[0]}"
    if host == _HARMLESS_TWICE and left and (name, point.side) != (host, "instead-of"):
        return Route(stop, (), f"-start-before={host}")
    return Route(stop, left, f"-start-after={host}")


class Locator:
    """Finds a point in the pipeline of each target that it is asked about."""

    def __init__(self, tools: Tools, point: Point) -> None:
        self._tools = tools
        self._point = point
        self.place = functools.cache(self._place)
        if point.side not in ("before", "after", "instead-of"):
            raise Misuse.of(point.side, "a point is before, after or instead-of one of llc's passes")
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

    def _place(self, triple: str) -> Place | str:
        """The place, or else why there is none. llc itself would ignore a point that it never comes to, and crash."""
        pipeline = self._pipeline(triple)
        name, _, instance = self._point.name.partition(",")
        if name not in pipeline:
            return f"llc does not run '{name}' for this target with these options{suggestion(name, pipeline)}"
        places = [number for number, each in enumerate(pipeline) if each == name]
        if int(instance or 0) >= len(places):
            return f"the instances of '{name}' count from 0, and llc runs only {len(places)}"
        position = places[int(instance or 0)]
        earlier = pipeline[:position] if self._point.side == "before" else pipeline[: position + 1]
        allocation = [each for each in earlier if each in (_ALLOCATOR, _REWRITER)]
        if allocation and allocation[-1] == _ALLOCATOR:
            return f"llc cannot resume between {_ALLOCATOR} and {_REWRITER}, as MIR does not hold the allocation yet"
        found = route(self._point, pipeline)
        resumed = found.start.partition("=")[2]
        never = f"{resumed.partition(',')[0]},{len(pipeline)}"
        if self._pipeline(triple, f"-start-before={resumed}") == self._pipeline(triple, f"-start-before={never}"):
            return f"llc cannot resume at '{self._point.name}', which it runs only for the sake of another pass"
        control = route(Point("before", self._point.name), pipeline) if self._point.side == "instead-of" else found
        done = position + 1 if self._point.side == "after" else position
        return Place(found, control, pipeline[:done], pipeline[done:])
