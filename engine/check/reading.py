"""Reads one rule file into statements: it preprocesses the text, parses it through the cache, and splices in includes.

`expand` then replaces each parameter in a rule by its value, and has the dialect (see ../dialect.py) lower the patterns
and templates in backquotes. The rest of the checker therefore never sees those.
"""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from .. import cache
from ..diagnostics import Diagnostic, Error, Report, Span
from ..dialect import Dialect
from ..request import ANSWER, Preprocessing
from ..syntax import preprocess, tree
from ..syntax.preprocess import Source
from ..syntax.tree import Const, Statement

_MAX_INCLUDE_DEPTH = 50


class Reader:
    def __init__(self, options: Preprocessing, report: Report) -> None:
        self.reads = preprocess.Reads()
        self.sources: list[Source] = []
        self._options = options
        self._report = report
        self._once: set[Path] = set()

    def find(self, name: str, span: Span) -> Path:
        """The file that a directive names: beside the file that holds it, or else in an include folder."""
        beside = self.reads.folder_of(span) / name
        candidates = [beside, *(folder / name for folder in self._options.include_folders)]
        return next(filter(self.reads.exists, candidates), beside)

    def read_main(self, path: Path) -> tuple[Statement, ...]:
        return self.parse_main(self.reads.read(path), path)

    def parse_main(self, text: str, path: Path) -> tuple[Statement, ...]:
        """As in Soufflé, the caller's macros apply to the main file even if it has no directive."""
        return self._statements(text, path, 0, bool(self._options.macros) or preprocess.is_needed(text))

    def read(self, path: Path, wanted_at: Span, depth: int = 0) -> tuple[Statement, ...]:
        text = self.reads.read(path, wanted_at)
        return self._statements(text, path, depth, preprocess.is_needed(text))

    def _statements(self, text: str, path: Path, depth: int, has_macros: bool) -> tuple[Statement, ...]:
        if has_macros:
            source = preprocess.preprocess(text, str(path), self._options, self.reads, self._report)
        else:
            source = preprocess.unprocessed(text, str(path))
        self.sources.append(source)
        key = cache.digest(cache.fingerprint(Path(tree.__file__).parent), source.text, source.origins)
        return tuple(self._splice(cache.remember(key, lambda: _parse(source)), path, depth))

    def _splice(self, statements: tuple[Statement, ...], path: Path, depth: int) -> Iterator[Statement]:
        for statement in statements:
            match statement:
                case tree.Once():
                    if path.resolve() in self._once:
                        return
                    self._once.add(path.resolve())
                case tree.Include(name, span):
                    if depth == _MAX_INCLUDE_DEPTH:
                        raise Error.at(span, f"includes nest more than {_MAX_INCLUDE_DEPTH} deep; add .once")
                    yield from self.read(self.find(name, span), span, depth + 1)
                case tree.Component():
                    yield statement._replace(body=tuple(self._splice(statement.body, path, depth)))
                case _:
                    yield statement


def _parse(source: Source) -> tuple[Statement, ...]:
    from ..syntax.parser import parse_file

    return parse_file(source)


def setting(param: tree.Param, text: str) -> Const:
    """The value of a parameter that the user has set. It has the kind of the default."""
    default = param.default
    try:
        value: int | float | str = text
        if default.kind == "float":
            value = float(text)
        elif default.kind != "symbol":
            value = int(text)
    except ValueError:
        wanted = "a number" if default.kind == "float" else "a whole number"
        raise Error.at(param.label.span, f"the parameter '{param.label.text}' is {wanted}, not '{text}'") from None
    return default._replace(value=value)


def expand(
    rule: tree.Rule, dialect: Dialect, parameters: dict[str, Const], quotes: list[str], report: Report
) -> tree.Rule:
    """A rule without patterns, templates or parameters. The texts of the first two are added to `quotes`."""

    def unquote(node: tree.Match | tree.Quote) -> object:
        with report:
            if isinstance(node, tree.Quote):
                return dialect.template(node)
            return dialect.pattern(node._replace(subject=tree.rewrite(node.subject, tree.Quote, unquote)))
        quote = node if isinstance(node, tree.Quote) else node.pattern
        holes = tuple(tree.Var(name, quote.span) for name in re.findall(r"\{\s*(\w+)", quote.text))
        known = (*holes, node.subject) if isinstance(node, tree.Match) else holes
        return tree.Atom(tree.Name("unknown", "", quote.span), known, quote.span)  # The checker drops the rule.

    def substitute(variable: tree.Var) -> tree.Expr:
        return parameters[variable.name]._replace(span=variable.span) if variable.name in parameters else variable

    found = [quote.text for quote in tree.find(rule, tree.Quote)]
    quotes += found
    plain: tree.Rule = tree.rewrite(rule, (tree.Match, tree.Quote), unquote) if found else rule
    plain = tree.rewrite(plain, tree.Var, substitute) if parameters else plain
    if plain.heads[0].name.text == ANSWER:
        answers = sorted(_bound(plain.body).values(), key=lambda variable: variable.span)
        return plain._replace(heads=(plain.heads[0]._replace(args=tuple(answers)),))
    return plain


def _bound(literal: tree.Literal) -> dict[str, tree.Var]:
    """The variables that every solution of a query has, each at its first place."""
    if isinstance(literal, tree.And | tree.Or):
        parts = [_bound(part) for part in literal.parts]
        found = {name: variable for part in reversed(parts) for name, variable in part.items()}
        if isinstance(literal, tree.And):
            return found
        everywhere = set(found).intersection(*parts)
        return {name: variable for name, variable in found.items() if name in everywhere}
    variables = reversed(list(tree.find(literal, tree.Var, skip=(tree.Not, tree.Aggregate))))
    return {variable.name: variable for variable in variables if not variable.name.startswith(("_", "@"))}


def warn_of_lone_variables(rule: tree.Rule, report: Report) -> None:
    variables = list(tree.find(rule, tree.Var))
    uses = Counter(variable.name for variable in variables)
    for name, span in variables:
        if uses[name] == 1 and not name.startswith("_") and rule.heads[0].name.text != ANSWER:
            report.add(Diagnostic(span, f"the variable '{name}' is used only once; if so meant, write '_'", "warning"))
