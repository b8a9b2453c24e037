"""Asks llc which passes it runs, and how to stop it after each, so that `mirlog bisect` can look at the IR there."""

import itertools
import re
from contextlib import suppress
from typing import NamedTuple

from ..engine import Error, Span, digest, remember
from ..llvm import Tools

# Every pass has something to run on in this function, the loop passes too.
_SAMPLE = b"""
define void @f(i1 %again) {
  br label %loop
loop:
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
"""
_BANNER = re.compile(r"\*\*\* IR Dump After (.*) \(([-\w]+)\) \*\*\*:?\n?(# Machine code)?")
_EDITS_NOTHING = re.compile(r"Pass ?Manager|(?<!^Live Variable )Analysis|Dominator Tree|Remark Emitter|^Free Machine")
"""The titles of passes that need no stage. LiveVariables needs one, as it sets kill flags."""
_NEVER = 1000
"""No pass has this many instances, so llc runs to its end when it is told to stop at this one."""


class Stop(NamedTuple):
    """The `argument` stops llc after the pass `name`. `titles` are what llc's logs call it.

    Passes that have no name on llc's command line share a stop, which is named by their titles in quotes.
    """

    name: str
    titles: tuple[str, ...]
    on_mir: bool
    argument: str


class _Pass(NamedTuple):
    """A pass that llc can stop at. `title` is what llc calls it in its logs.

    `unnamed` has the titles of the passes after it that have no name on llc's command line.
    """

    name: str
    instance: int
    title: str
    on_mir: bool
    unnamed: tuple[str, ...] = ()

    def __str__(self) -> str:
        """As llc takes it."""
        return f"{self.name},{self.instance}" if self.instance else self.name


def llc_stops(tools: Tools, triple: str) -> list[Stop]:
    """A stop after each pass. The first stop is ahead of all passes, and has the name ""."""
    passes = _passes(tools, triple)
    stops = [Stop("", (), False, f"-stop-before={passes[0]}")]

    # `-stop-after` also runs the passes that llc attaches to a pass, so `-stop-before` is used wherever it can be.
    for each, following in itertools.pairwise([*passes, _never(passes[0])]):
        argument = f"-stop-before={following}"
        stops.append(Stop(str(each), (each.title,), each.on_mir, f"-stop-after={each}" if each.unnamed else argument))
        if each.unnamed:
            name = " or ".join(f'"{title}"' for title in each.unnamed)
            stops.append(Stop(name, each.unnamed, each.on_mir, argument))
    return stops


def _never(some: _Pass) -> _Pass:
    return some._replace(instance=_NEVER)


def _passes(tools: Tools, triple: str) -> list[_Pass]:
    """The passes that llc can stop at, in order. Finding them takes a run of llc for each, so they are cached."""
    empty = f'target triple = "{triple}"\n'.encode() if triple else b""

    def titles(*arguments: str) -> list[str]:
        _, said = tools.run("llc", empty, "--llc", "does not start", "-debug-pass=Structure", *arguments)
        listing = said.partition("ModulePass Manager")[2].partition("MIR Printing Pass")[0]
        return [title for title in map(str.strip, listing.split("\n")) if title and not _EDITS_NOTHING.search(title)]

    whole = titles()

    def find() -> list[_Pass]:
        _, dumps = tools.run("llc", empty + _SAMPLE, "--llc", "does not start", "-print-after-all")
        known = {name: _Pass(name, 0, title, bool(is_mir)) for title, name, is_mir in _BANNER.findall(dumps)}
        if not known:
            raise Error.at(Span("--llc"), "this llc does not name the passes that it runs")
        unstopped = titles(f"-stop-before={_never(next(iter(known.values())))}")

        # llc does not stop at a pass that it runs only for the sake of another, nor count it as an instance.
        before = {}
        for first in known.values():
            for instance in range(whole.count(first.title)):
                each = first._replace(instance=instance)
                with suppress(Error):  # It does not take every name that it prints.
                    if (earlier := titles(f"-stop-before={each}")) != unstopped:
                        before[each] = earlier
        ordered = sorted(before, key=lambda each: len(before[each]))
        through = [*(before[each] for each in ordered[1:]), unstopped]
        return [each._replace(unnamed=_behind(each.title, run)) for each, run in zip(ordered, through, strict=True)]

    return remember(digest("passes of llc", _EDITS_NOTHING.pattern, tools.command("llc", empty), whole), find)


def _behind(title: str, titles: list[str]) -> tuple[str, ...]:
    """What follows the last instance of a title."""
    if title not in titles:
        return ()
    last = max(position for position, each in enumerate(titles) if each == title)
    return tuple(titles[last + 1 :])
