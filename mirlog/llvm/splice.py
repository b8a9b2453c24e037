"""Stops llc at a point of its pipeline and resumes it there, so that rule passes can edit the code in between."""

import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from ..api import parse
from ..engine import Diagnostic, Error, Span
from ..ir import Module, is_bitcode
from .control import Control, LlcRun, drift
from .listing import AssemblyListing, Lost
from .points import Locator, Place, Point, Route
from .printed import mended, stopped_text
from .source import function_attribute, target_abi, with_named_allocas
from .tools import REPORT_FRAMES, Tools, is_mir, triple_of

_FUNCTION_START = re.compile(r'define [^@]*(@"[^"]*"|@[^(]*)|name: +(.*)')
_ASSEMBLY = ("-filetype=asm", "-asm-verbose")
_NEVER = 1000
"""No pass has this many instances, so llc runs to its end when it is told to stop at this one."""

# From these passes on, llc knows things that are not in the text of LLVM IR.
_BOTTOM_UP = "DummyCGSCCPass"
_PROTECTOR = "stack-protector"


class StoppedCompilation(NamedTuple):
    """`data` is the input as llc got it, and `text` is that as text. `tools` have the options for this input."""

    module: Module
    log: str
    command: str
    name: str
    data: bytes
    text: bytes
    place: Place
    tools: Tools

    def explained(self, error: Error) -> Error:
        """An error about the module at the point, which the user has no file of, with its functions and its origin."""
        lines = self.module.text().split("\n")
        diagnostics = []
        for each in error.diagnostics:
            diagnostics.append(each)
            if each.span.file == self.module.file and each.span.line:
                starts = map(_FUNCTION_START.match, reversed(lines[: each.span.line]))
                if start := next(filter(None, starts), None):
                    where = f"this is in the function {start[1] or '@' + start[2]}"
                    diagnostics.append(Diagnostic(Span(self.module.file), where, "note"))
        if any(each.span.file == self.module.file for each in diagnostics):
            origin = f"this stands for what is printed by: {self.command}"
            diagnostics.append(Diagnostic(Span(self.module.file), origin, "note"))
        return Error(*diagnostics)


class Splice:
    def __init__(self, tools: Tools, point: Point) -> None:
        self._tools = tools
        self._point = point
        self._locator = Locator(tools, point)
        self._last_control: tuple[Module, Control, LlcRun] | None = None

    def stop(self, data: bytes, name: str) -> StoppedCompilation:
        """The module at the point: LLVM IR before instruction selection, and MIR from then on."""
        data = data.removeprefix(b"\xef\xbb\xbf")
        text = self._tools.run("opt", data, name, "cannot read this", "-S")[0] if is_bitcode(data) else data
        place = self._locator.place(triple_of(text))
        if isinstance(place, str):
            raise Error.at(Span(name), place)
        if "stack-coloring" in place.later and place.in_machine_code and b"llvm.lifetime" in text:
            data = with_named_allocas(text)
        data = _named(data, name)
        tools = self._tools.with_options(_options(place, text), self._cpu(place, text, name))

        # Labels without names, such as those around a call that may throw, cannot be read back.
        arguments = [place.route.stop, "-save-temp-labels"]
        printed, log = tools.run("llc", data, name, f"fails on its way to {self._point.name}", *arguments)
        stopped = stopped_text(printed)
        if stopped.startswith("---"):
            stopped = mended(stopped, place)
        module = parse(stopped, f"{name} ({self._point})", **_target_for_rules(place, tools, text))
        command = shlex.join(tools.command("llc", data, *arguments, name, "-o", "-"))
        return StoppedCompilation(module, log, command, name, data, text, place, tools)

    def _cpu(self, place: Place, text: bytes, name: str) -> str:
        """llc labels AMDGPU code with the CPU on its command line, whichever CPU its functions are compiled for."""
        if not place.is_amdgpu or _target_options(self._tools.arguments, "mcpu"):
            return ""
        given = self._tools.target.get("mcpu", "")
        cpus = sorted({cpu or given for cpu in function_attribute(text, "target-cpu")} - {""})
        if len(cpus) > 1 and not given:
            raise Error.at(Span(name), f"its functions are for {' and '.join(cpus)}; give --mcpu to label the output")
        return cpus[0] if len(cpus) == 1 else ""

    def resume(self, stopped: StoppedCompilation, edited: Module, filetype: str) -> tuple[bytes, str]:
        """The finished code and llc's messages. Raises `Error` if the stop has lost what cannot be put back."""
        place = stopped.place
        if not is_mir(stopped.module) and _PROTECTOR not in place.earlier:
            code, log = _resumed(stopped, edited, place.route, f"-filetype={filetype}")
            return code, self._warning(stopped, _drift_from_llvm_ir(stopped) if place.is_amdgpu else "") + log
        try:
            return self._resume_under_control(stopped, edited, filetype)
        except Lost as lost:
            raise Error.at(Span(stopped.name), f"llc cannot be resumed {self._point}: it loses {lost}") from None

    def _warning(self, stopped: StoppedCompilation, change: str) -> str:
        return f"{stopped.name}: warning: being resumed {self._point} is enough to change {change}\n" if change else ""

    def final_mir(self, stopped: StoppedCompilation, edited: Module) -> Module:
        """The module after the last of llc's passes, which is what its assembly is printed from."""
        never = f"-stop-before={self._point.name.partition(',')[0]},{_NEVER}"
        printed, _ = _resumed(stopped, edited, stopped.place.route, never)
        target = _target_for_rules(stopped.place, stopped.tools, stopped.text)
        return parse(stopped_text(printed), f"{stopped.name} (after all passes)", **target)

    def _control(self, stopped: StoppedCompilation) -> tuple[Control, LlcRun]:
        """The comparison with a straight run, and the unedited resumed run. `compare` asks twice, so they are kept."""
        if self._last_control:
            module, control, resumed = self._last_control
            if module is stopped.module:
                return control, resumed
        place, tools = stopped.place, stopped.tools
        doing = "fails on this file even without the passes"
        straight = LlcRun(*tools.run("llc", stopped.data, stopped.name, doing, *_ASSEMBLY, REPORT_FRAMES))
        try:
            resumed = LlcRun(*_resumed(stopped, stopped.module, place.control, *_ASSEMBLY, REPORT_FRAMES))
        except Error as error:
            note = Diagnostic(Span(stopped.name), f"even with no edit, llc cannot be resumed {self._point}", "note")
            raise Error(*error.diagnostics, note) from None
        control = Control(straight, resumed, place)
        self._last_control = stopped.module, control, resumed
        return control, resumed

    def _resume_under_control(self, stopped: StoppedCompilation, edited: Module, filetype: str) -> tuple[bytes, str]:
        place, tools = stopped.place, stopped.tools
        control, resumed = self._control(stopped)

        warning = self._warning(stopped, control.drift())

        if filetype == "obj" and not control.has_repairs:
            code, log = _resumed(stopped, edited, place.route, "-filetype=obj")
            return code, warning + log
        same_run = place.route == place.control and not any("remarks" in each for each in tools.arguments)
        if same_run and edited.text() == stopped.module.text():
            result, log = resumed.listing, resumed.log
        else:
            printed, log = _resumed(stopped, edited, place.route, *_ASSEMBLY)
            result = AssemblyListing(printed.decode(errors="surrogateescape"))
        assembly = control.repaired(result).encode(errors="surrogateescape")
        return _assembled(stopped, assembly) if filetype == "obj" else assembly, warning + log


def _target_for_rules(place: Place, tools: Tools, text: bytes) -> dict[str, str]:
    """The target as llc sees it. Where nothing names an AMDGPU's CPU or its wave size, llc takes 64 lanes."""
    target = tools.target | _target_options(tools.arguments, "mtriple|mcpu|mattr")
    features = target.get("mattr", "")
    is_narrow = any("+wavefrontsize32" in each for each in [features, *function_attribute(text, "target-features")])
    if place.is_amdgpu and not target.get("mcpu") and not is_narrow:
        target["mattr"] = f"{features},+wavefrontsize64".lstrip(",")
    return target


def _target_options(arguments: Sequence[str], names: str) -> dict[str, str]:
    return dict(re.findall(rf"(?:^| )--?({names})[= ](\S+)", " ".join(arguments)))


def _options(place: Place, text: bytes) -> list[str]:
    """Turns off the optimisations that are wrong unless llc remembers something from before the point."""
    options = []
    # A callee may skip saving registers only if its callers are compiled after it, and are told.
    if "RegUsageInfoCollector" in [*place.earlier, *place.later] and _BOTTOM_UP not in place.later:
        options.append("-enable-ipra=0")
    # The frame's layout has to know that arguments are pushed, and so do landing pads.
    hides_pushes = "x86-cf-opt" in place.earlier and "prologepilog" in place.later
    if hides_pushes or ("x86-isel" in place.earlier and b"landingpad" in text):
        options.append("-no-x86-call-frame-opt")
    return options


def _resumed(stopped: StoppedCompilation, module: Module, route: Route, *arguments: str) -> tuple[bytes, str]:
    tools = stopped.tools
    if route.between:
        module = tools.run_passes(module, route.between)
    form = f"-x={'mir' if is_mir(module) else 'ir'}"
    return tools.run("llc", tools.readable(module), module.file, "fails when it resumes", form, route.start, *arguments)


def _drift_from_llvm_ir(stopped: StoppedCompilation) -> str:
    """LLVM IR loses only the order of its use lists, so the passes may also mend a file on which llc fails."""
    try:
        straight = stopped.tools.run("llc", stopped.data, stopped.name, "fails", *_ASSEMBLY)
        resumed = _resumed(stopped, stopped.module, stopped.place.control, *_ASSEMBLY)
    except Error:
        return ""
    return drift(LlcRun(*straight).listing, LlcRun(*resumed).listing)


def _assembled(stopped: StoppedCompilation, assembly: bytes) -> bytes:
    """Repairs are made in assembly, so the assembler beside llc makes their object."""
    name = f"{stopped.name} (as assembly)"
    flags = assembler_flags(stopped, assembly)
    return stopped.tools.run("llvm-mc", assembly, name, "cannot make the object", *flags, "-filetype=obj")[0]


def assembler_flags(stopped: StoppedCompilation, assembly: bytes) -> list[str]:
    """The target of the finished code, as llvm-mc takes it."""
    given = stopped.tools.command("llc", stopped.data)[1:]
    options = {"mtriple": triple_of(stopped.text), "target-abi": target_abi(stopped.text)}
    options["mcpu"] = max(function_attribute(stopped.text, "target-cpu"), default="")
    options |= _target_options(given, "mtriple|mcpu|target-abi")
    options["triple"] = options.pop("mtriple")
    if stopped.place.is_amdgpu and not options["mcpu"]:
        options["mcpu"] = "generic-hsa" if "amdhsa" in options["triple"] else "generic"  # As llc does by itself.

    # The assembler has to know each instruction that some function may use.
    listed = ",".join(function_attribute(stopped.text, "target-features")).split(",")
    features = [each for each in dict.fromkeys(listed) if each.startswith("+")]
    options["mattr"] = ",".join([*features, *_target_options(given, "mattr").values()])
    return [f"-{option}={value}" for option, value in options.items() if value]


def _named(data: bytes, name: str) -> bytes:
    """llc reads standard input here, and would take that for the source's name. No line moves."""
    if is_bitcode(data) or re.search(rb"(?m)^\s*source_filename\b", data):
        return data
    escaped = re.sub(rb"[^ !#-\[\]-~]", lambda byte: b"\\%02X" % byte[0][0], name.encode(errors="surrogateescape"))
    return b'source_filename = "%s" %s' % (escaped, data)
