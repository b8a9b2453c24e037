"""Lists the stages of a file's way through llc, each with a way to get the IR after it, for search.py to look at.

A stage is the input or the result of one pass, and `mirlog bisect` searches the stages for the pass that brings in a
problem. The IR comes from `llc -stop-before`, in a run of its own for each stage. `-print-after-all` would need one
run, but what it prints is not MIR: it lacks the function's fields, and spells many operands differently.
"""

import functools
import re
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..api import Pipeline, parse
from ..engine import Error, Span
from ..ir import Module, is_bitcode
from ..llvm import Point, Splice, Tools, is_mir, stopped_text, triple_of
from .passes import Stop, llc_stops

_CHANGED = re.compile(rb"\*\*\* IR Dump After (.*?) \([-\w]*\) on ")


class Stage(NamedTuple):
    """The IR after one pass, or the input, whose name is "". An `idle` pass is known to leave all code alone."""

    name: str
    idle: bool
    load: Callable[[], Module]


def llc_stages(tools: Tools, data: bytes, name: str) -> list[Stage]:
    data = data.removeprefix(b"\xef\xbb\xbf")
    text = tools.run("opt", data, name, "cannot read this", "-S")[0] if is_bitcode(data) else data
    return _stages(tools, llc_stops(tools, triple_of(text)), data, name)


def spliced_stages(tools: Tools, data: bytes, name: str, rules: Pipeline, point: Point) -> list[Stage]:
    """Like `llc_stages`, with one more stage for the rule passes at a point. That stage is named for their files."""
    stopped = Splice(tools, point).stop(data, name)
    tools = stopped.tools
    route = stopped.place.route
    stops = llc_stops(tools, triple_of(stopped.text))
    names = [stop.name for stop in stops]
    if (anchor := point.name.removesuffix(",0")) not in names:
        raise Error.at(Span(name), f"bisect cannot stop llc at '{point.name}'; choose a pass beside it")
    position = names.index(anchor)
    earlier = stops[: position + 1] if point.side == "after" else stops[:position]
    later = stops[position:] if point.side == "before" else stops[position + 1 :]

    edited = rules.run(stopped.module).module
    module = parse(edited.text(), edited.file, **tools.target)
    stages = [*_stages(tools, earlier, stopped.data, name), _known(", ".join(rules.names), module)]
    for attached in route.between:
        module = tools.run_passes(module, [attached])
        stages.append(_known(attached, module))
    later = [stop for stop in later if stop.name not in route.between]
    form = "-x=mir" if is_mir(module) else "-x=ir"
    return stages + _stages(tools, later, tools.readable(module), name, form, route.start)


def _known(name: str, module: Module) -> Stage:
    return Stage(name, False, lambda: module)


def _stages(tools: Tools, stops: Sequence[Stop], data: bytes, name: str, *start: str) -> list[Stage]:
    """`start` has the arguments that tell llc where in its pipeline the data belongs."""
    busy = _busy_machine_passes(tools.command("llc", data, *start), data)

    def load(stop: Stop) -> Module:
        point = f"after {stop.name}" if stop.name else "before all passes"
        printed, _ = tools.run("llc", data, name, f"fails on its way to the point {point}", *start, stop.argument)
        return parse(stopped_text(printed), f"{name} ({point})", **tools.target)

    return [
        Stage(stop.name, stop.on_mir and busy.isdisjoint(stop.titles), functools.partial(load, stop)) for stop in stops
    ]


def _busy_machine_passes(llc: list[str], data: bytes) -> set[str]:
    """The titles of the passes that change some function. llc's log is many times the input's size, so it is streamed.

    If llc fails here, it does so again when it is stopped, and that run gives the message.
    """
    command = [*llc, "-print-changed=quiet", "-o", "-"]
    with tempfile.TemporaryFile() as source:
        source.write(data)
        source.seek(0)
        with subprocess.Popen(command, stdin=source, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            banners = map(_CHANGED.match, process.stderr or ())
            return {banner[1].decode() for banner in banners if banner}
