"""Implements `mirlog graph` and the function `graph`, whose control-flow graph can be saved or shown in a notebook."""

import shutil
import subprocess
from dataclasses import dataclass

from ..api import Answers, Modules, Query, read_all
from ..engine import Error, Misuse, Span, plural, suggestion
from ..ir import Function, Module
from .drawing import draw

_CODE = ("all", "marked", "none", "auto")
_NAMES_SHOWN = 8


@dataclass(frozen=True, repr=False)
class Graph:
    """`dot` is its text for Graphviz."""

    function: str
    blocks: int
    dot: str

    def render(self, format: str) -> bytes:
        """As "dot", or through Graphviz as "svg", "png" or "pdf"."""
        if format == "dot":
            return self.dot.encode()
        if not shutil.which("dot"):
            raise Error.at(Span("dot"), f"{format} needs Graphviz's 'dot' on PATH; the format dot does not")
        done = subprocess.run(["dot", f"-T{format}"], input=self.dot.encode(), capture_output=True, check=False)
        if done.returncode:
            raise Error.at(Span("dot"), f"this program has failed: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout

    def __repr__(self) -> str:
        return f"<Graph of @{self.function}: {plural(self.blocks, 'block')}>"

    def _repr_svg_(self) -> str | None:
        """Jupyter shows the picture, if there is Graphviz."""
        return self.render("svg").decode() if shutil.which("dot") else None


def graph(
    source: Modules, function: str | None = None, *, mark: Query | Answers | str | None = None, code: str = "auto"
) -> Graph:
    """Draw the function of this name, or FILE:NAME, or the only one. `mark` is a query, its body, or its answers.

    `code` says which instructions to show: "all", "marked", "none", or "auto" for all in a small function.
    """
    if code not in _CODE:
        raise ValueError(f"code is {code!r}, but must be one of {', '.join(_CODE)}")
    modules = read_all(source)
    chosen = _choose(modules, function)
    query = Query(mark) if isinstance(mark, str) else mark
    answers = query.run(modules) if isinstance(query, Query) else query
    return Graph(chosen.name, len(chosen.labels()), draw(chosen, answers, code))


def _choose(modules: list[Module], name: str | None) -> Function:
    functions = [function for module in modules for function in module.functions]
    found = [each for each in functions if name in (None, each.name, f"@{each.name}", f"{each.file}:{each.name}")]
    if len(found) == 1:
        return found[0]
    if not functions:
        raise Error.at(Span("<input>"), "the input has no function")
    if not found:
        names = [each.name for each in functions]
        raise Misuse.of("<input>", f"there is no function '{name}'{suggestion(str(name), names) or _choices(names)}")
    if name is None:
        raise Misuse.of("<input>", f"there are {len(found)} functions{_choices([each.name for each in found])}")
    names = [f"{each.file}:{each.name}" for each in found]
    raise Misuse.of("<input>", f"there are {len(found)} functions of this name{_choices(names)}")


def _choices(names: list[str]) -> str:
    more = ", ..." if len(names) > _NAMES_SHOWN else ""
    return f"; name one of {', '.join(names[:_NAMES_SHOWN])}{more}"
