"""Gives a resumed llc's assembly the exception tables that MIR cannot carry.

mirlog stops llc to edit the MIR, and then resumes it from that text. In a straight run, llc compiles the same input
without a stop. control.py calls this module to repair the resumed run from the straight one.

MIR keeps the labels around each call that may throw, and the label of each landing pad. It does not say which pad
belongs to which call, or what the pad catches, so a resumed llc writes no table. The straight run has all that. Its
actions and types are copied, and its list of call sites is written anew for the order that the code has now.
"""

import re
from typing import NamedTuple

from .listing import AssemblyListing, Lost, plain, without_comment

_EH_LABEL = re.compile(r"(\S+?(\d+)):.* EH_LABEL$")
_UNWIND = (".cfi_personality", ".cfi_lsda")
_PRIVATE = re.compile(r"\.L(?:exception|ttbase|ttbaseref|cst_begin|cst_end|tmp)\d+\b")
_STUB = re.compile(r"\.L\S+\.DW\.stub|DW\.ref\.[^\s,]+")
_FIELDS = 4  # A call site has a start, a length, a landing pad and an action.


class _Site(NamedTuple):
    """What belongs to the label before a call: the one after it, the landing pad's, and the line with the action."""

    end: str
    pad: str
    action: str


class _Table(NamedTuple):
    """`unwind` are the directives that name the table. `number` is the directive for a call site's addresses."""

    unwind: list[str]
    head: list[str]
    number: str
    sites: dict[str, _Site]
    pads: set[str]
    tail: list[str]


def with_tables(result: AssemblyListing, straight: AssemblyListing, resumed: AssemblyListing) -> AssemblyListing:
    """`result` with the tables that `straight` has and `resumed`, which had no edit either, lacks."""
    owners = [key.owner for key in straight.statements - resumed.statements if key.name.startswith(".cfi_lsda")]
    if not owners:
        return result
    lines = list(result.lines)
    for index, owner in enumerate(sorted(owners, key=lambda owner: -result.extent[owner].start)):
        extent = result.extent[owner]
        table = _table(owner, _lines(straight, owner), _lines(resumed, owner))
        lines[extent.start : extent.stop] = _restored(owner, _lines(result, owner), table, index)
    return AssemblyListing("\n".join([*lines[:-1], *_missing_stubs(straight.lines, lines), ""]))


def _lines(listing: AssemblyListing, owner: str) -> list[str]:
    return listing.lines[listing.extent[owner].start : listing.extent[owner].stop]


def _labels(lines: list[str]) -> dict[str, int]:
    """The labels of calls and pads in the order of their addresses, each with the number in its name."""
    return {found[1]: int(found[2]) for found in map(_EH_LABEL.match, lines) if found}


def _table(owner: str, straight: list[str], resumed: list[str]) -> _Table:
    """The straight run's table, in terms of the resumed run's labels."""
    statements = [plain(line) for line in straight]
    is_elf = any(".gcc_except_table" in each for each in statements)
    if not is_elf or statements.count(".Lcst_begin:") != 1 or statements.count(".cfi_endproc") != 1:
        raise Lost(f"the exception table of '{owner}', which can be restored only for ELF, in one section")
    code_end, first, last = (statements.index(each) for each in (".cfi_endproc", ".Lcst_begin:", ".Lcst_end:"))
    table_end = next(n for n in range(last, len(straight)) if statements[n].startswith(".p2align"))
    if ".Lttbase:" in statements:
        table_end = statements.index(".Lttbase:") + 1

    # Both runs made their labels in the same order, but only the straight one numbered others in between.
    old, new = _labels(straight), _labels(resumed)
    if len(old) != len(new):
        raise Lost(f"the exception table of '{owner}', whose calls are no longer the same")
    renamed = dict(zip(sorted(old, key=old.__getitem__), sorted(new, key=new.__getitem__), strict=True))
    in_order = list(old)
    position = {label: number for number, label in enumerate(in_order)}

    fields = [without_comment(line).split() for line in straight[first + 1 : last] if without_comment(line)]
    pads = {pad.split("-")[0] for _, pad in fields[2::_FIELDS]}
    sites = {}
    for row in range(0, len(fields), _FIELDS):
        _, (_, length), (_, pad), action = fields[row : row + _FIELDS]
        if pad == "0":
            continue
        # llc gives one row to a run of calls that have the same pad.
        end, begin = length.split("-")
        labels = [renamed[each] for each in in_order[position[begin] : position[end] + 1] if each not in pads]
        for before, behind in zip(labels[::2], labels[1::2], strict=True):
            sites[before] = _Site(behind, renamed[pad.split("-")[0]], "\t" + "\t".join(action))
    unwind = [line for line, statement in zip(straight, statements, strict=True) if statement.startswith(_UNWIND)]
    number = fields[0][0] if fields else ".uleb128"
    section = next(n for n in range(code_end, first) if ".gcc_except_table" in statements[n])
    head = [line for line in straight[section : first + 1] if not line.startswith("GCC_except_table")]
    # Any other label is that of a pad, to which no call may lead any more.
    others = set(new) - set(sites) - {site.end for site in sites.values()}
    return _Table(unwind, head, number, sites, others, straight[last : table_end + 1])


def _restored(owner: str, lines: list[str], table: _Table, index: int) -> list[str]:
    """A function's lines with its table. `index` ends the labels that this adds, and so keeps them apart."""

    def own(copied: list[str]) -> list[str]:
        return [_PRIVATE.sub(rf"\g<0>_{index}", line) for line in copied]

    begin = f".Leh_begin{index}"
    end = f".Leh_end{index}"
    statements = [without_comment(line) for line in lines]
    first = statements.index(".cfi_startproc")
    last = statements.index(".cfi_endproc")
    rows = _call_sites(owner, list(_labels(lines)), table, begin, end)
    section, *head = own(table.head)
    return [
        *lines[: first + 1],
        f"{begin}:",
        *own(table.unwind),
        *lines[first + 1 : last],
        f"{end}:",
        lines[last],
        section.replace(".section", ".pushsection", 1),
        *head,
        *rows,
        *own(table.tail),
        "\t.popsection",
        *lines[last + 1 :],
    ]


def _call_sites(owner: str, labels: list[str], table: _Table, begin: str, end: str) -> list[str]:
    """Rows that cover the whole function. An exception from anywhere between the calls goes on to the caller."""

    def row(start: str, stop: str, pad: str = "0", action: str = "\t.byte\t0") -> list[str]:
        return [*(f"\t{table.number}\t{each}" for each in (f"{start}-{begin}", f"{stop}-{start}", pad)), action]

    rows = []
    covered = begin
    present = set(labels)
    remaining = iter(labels)
    for label in remaining:
        if label in table.pads:
            continue
        site = table.sites.get(label)
        if not site or next(remaining, "") != site.end or site.pad not in present:
            raise Lost(f"the exception table of '{owner}', as the passes have changed its EH_LABELs")
        rows += row(covered, label) + row(label, site.end, f"{site.pad}-{begin}", site.action)
        covered = site.end
    return rows + row(covered, end)


def _missing_stubs(straight: list[str], lines: list[str]) -> list[str]:
    """The words through which the tables name types and personality routines, as the straight run defines them."""
    defined = set(lines)
    stubs = []
    for number, line in enumerate(straight):
        if not (line.endswith(":") and _STUB.fullmatch(line[:-1])) or line in defined:
            continue
        if line.startswith(".L"):
            stubs += ["\t.data", "\t.p2align\t3", *straight[number : number + 2]]
        else:
            stubs += straight[straight.index(f"\t.hidden\t{line[:-1]}") : number + 2]
    return stubs
