"""Measures the code that llc has finished: its bytes and its stack, and on AMDGPU its registers and occupancy.

`mirlog compare` uses this when it runs two pipelines inside llc, to tell what their edits do to the final code.
"""

import functools
import re
from collections import Counter
from typing import NamedTuple

from ..api import Query
from ..engine import Error, Span
from ..ir import Module
from .listing import AssemblyListing, Key, plain, without_comment
from .splice import StoppedCompilation, assembler_flags

_SIZE = re.compile(r'\s*\.size\s+(?:"(.*)"|([^,]*)),')
_SYMBOL = re.compile(r"(?m)^([0-9]+) ([0-9]+) \w (.*)$")
_CYCLES = re.compile(r"(?m)^Total Cycles: +(\d+)")
_COMMENT_MARK = re.compile(rb"(\S+) -- Begin function ")
_DEBUG_DIRECTIVES = (".loc", ".file", ".cv_")
_TEMPORARY_LABEL = ".Ltmp:"
"""With -g, there is one at almost every instruction."""

# The comments after an AMDGPU function that give each measure. The first that is there counts.
_COMMENTS = {
    "vgprs": ("; TotalNumVgprs", "; NumVgprs"),
    "sgprs": ("; TotalNumSgprs", "; NumSgprs"),
    "scratch": ("; ScratchSize",),
    "occupancy": ("; Occupancy",),
}
# A kernel's counts of spills are in its metadata, or for Mesa in the .AMDGPU.config section. That holds pairs of a
# register and its value, in which the pseudo-registers 4 and 8 count the spilled SGPRs and VGPRs.
_SPILLS = (".sgpr_spill_count", ".vgpr_spill_count", "config 4", "config 8")


class FinalCode(NamedTuple):
    """One function. `text` is its assembly, without comments and line numbers."""

    text: str
    measures: Counter[str]


def final_code(stopped: StoppedCompilation, mir: Module, assembly: bytes, cycles: bool) -> dict[str, FinalCode]:
    """Each function's assembly and measures, by name. `cycles` adds llvm-mca's estimate.

    `stopped` is the run of llc that was stopped for the rule passes, and supplies the tools and the target. `mir` and
    `assembly` are what llc made of it in the end, from `Splice.final_mir` and `Splice.resume`.
    """
    listing = AssemblyListing(assembly.decode(errors="surrogateescape"))
    functions = {name: FinalCode(_text(listing, name), Counter()) for name in listing.extent}
    stacks = {name: int(size) for name, size in _stack_sizes().run(mir).rows}
    for name, function in functions.items():
        function.measures["stack"] = stacks.get(name, 0)
        if stopped.place.is_amdgpu:
            counts = [line.split()[-1] for key in _SPILLS for line in listing.value(Key(name, key))]
            function.measures["spills"] = sum(int(count, 0) for count in counts)
    for (name, measure), value in _assembled_values(stopped, listing, assembly).items():
        functions[name].measures[measure] = value
    if cycles:
        for name, estimate in _cycles(stopped, listing, assembly).items():
            functions[name].measures["cycles"] = estimate
    return functions


def _text(listing: AssemblyListing, name: str) -> str:
    """The labels of blocks keep their numbers. Other labels are numbered through the whole file, and lose theirs."""
    lines = []
    for line in (listing.lines[number] for number in listing.extent[name]):
        statement = " ".join(without_comment(line).split()) if "LBB" in line else plain(line)
        if statement and not statement.startswith((*_DEBUG_DIRECTIVES, _TEMPORARY_LABEL)):
            lines.append(statement if statement.endswith(":") else f"  {statement}")
    return "".join(f"{line}\n" for line in lines)


@functools.cache
def _stack_sizes() -> Query:
    return Query('function(_F, Name), function_field(_F, "frameInfo.stackSize", Size)')


def _assembled_values(
    stopped: StoppedCompilation, listing: AssemblyListing, assembly: bytes
) -> dict[tuple[str, str], int]:
    """The measures that only the assembler knows, by function and measure.

    Those are the bytes, and the resources, which llc gives as formulas over those of a function's callees. Each
    formula is assigned to a new symbol, so that llvm-mc evaluates it and llvm-nm prints the value.
    """
    formulas = {}
    for name in listing.extent:
        for measure, comments in _COMMENTS.items():
            if lines := [line for comment in comments for line in listing.value(Key(name, comment))]:
                formulas[name, measure] = lines[0].partition(":")[2]
    numbered = enumerate(formulas.values())
    definitions = "".join(f"\n.set mirlog.measure.{number},{formula}" for number, formula in numbered)

    tools = stopped.tools
    file = f"{stopped.name} (as assembly)"
    source = assembly + definitions.encode(errors="surrogateescape") + b"\n"
    flags = [*assembler_flags(stopped, assembly), "-save-temp-labels", "-filetype=obj"]
    code, _ = tools.run("llvm-mc", source, file, "cannot make the object", *flags)
    table, _ = tools.run("llvm-nm", code, file, "cannot read the object", "--special-syms", "--print-size", "--radix=d")
    rows = _SYMBOL.findall(table.decode(errors="surrogateescape"))
    addresses = {symbol: int(value) for value, _, symbol in rows}
    sizes = {symbol: int(size) for _, size, symbol in rows}

    values = {key: addresses[f"mirlog.measure.{number}"] for number, key in enumerate(formulas)}
    for name, extent in listing.extent.items():
        size = next(filter(None, (_SIZE.match(listing.lines[number]) for number in extent)), None)
        if not size:
            raise Error.at(Span(stopped.name), "only ELF records a function's size; give an ELF target with --mtriple")
        quoted, bare = size.groups()
        values[name, "bytes"] = sizes[quoted or bare]
    return values


def _is_instruction(statement: str) -> bool:
    return not statement.startswith(".") and not statement.endswith(":")


def _cycles(stopped: StoppedCompilation, listing: AssemblyListing, assembly: bytes) -> dict[str, int]:
    """The time to run each of a function's instructions once, in the order of the layout."""
    bodies = {name: list(filter(_is_instruction, code)) for name, code in listing.code.items()}
    comment = _COMMENT_MARK.search(assembly)
    mark = comment[1].decode() if comment else "#"

    # AMDGPU's parser looks ahead after some instructions, and without a blank line it would see the marker twice.
    regions = {
        name: [f"{mark} LLVM-MCA-BEGIN", *body, "", f"{mark} LLVM-MCA-END"] for name, body in bodies.items() if body
    }
    if not regions:
        return {}
    source = "".join(f"{line}\n" for region in regions.values() for line in region).encode(errors="surrogateescape")
    given = dict(flag.partition("=")[::2] for flag in assembler_flags(stopped, assembly))
    flags = [
        f"-mtriple={given['-triple']}",
        f"-mcpu={given.get('-mcpu', 'generic')}",
        f"-mattr={given.get('-mattr', '')}",
    ]
    flags += ["-iterations=1", "-all-views=false", "-summary-view", "-skip-unsupported-instructions=lack-sched"]
    report, _ = stopped.tools.run("llvm-mca", source, stopped.name, "cannot estimate the cycles", *flags)
    return dict(zip(regions, map(int, _CYCLES.findall(report.decode())), strict=True))
