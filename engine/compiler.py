"""Drives the compilation of a Datalog program: it parses the rules, checks them, rewrites them and starts their image.

The image is the compiled program (see codegen/image.py). It gets a rule's machine code later, when that rule first
runs. `Compilation` can also stop early, to print a stage for `--show` or to answer the language server. A program that
is found in the cache never loads this module.
"""

import gc
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .check import checker
from .check.core import Checked
from .check.modules import Loader
from .check.outline import Outline
from .codegen.image import Image
from .codegen.strata import start_image
from .diagnostics import Diagnostic, Error, Report, Span
from .dialect import Dialect
from .request import ANSWER, QUERY, Request
from .syntax import tree
from .syntax.preprocess import Source, unprocessed
from .transform.rewriting import rewrite

_RECURSION_LIMIT = 5000
_KEPT_IN_QUERIES = ("input", "limitsize")


class Compilation:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._report = Report()
        self._loader = Loader(request, self._report)
        self.files = self._loader.reader.reads.files
        self.sources = self._loader.reader.sources

    def checked(self) -> Checked:
        with self._guarded():
            program, _ = self._check()
            return program

    def outline(self) -> Outline:
        """Check the program as far as its errors allow. They are in the result, and are not raised."""
        try:
            with self._guarded():
                program, warnings = self._check()
        except Error as error:
            return Outline(self._loader, error.diagnostics, {})
        return Outline(self._loader, warnings, program.schema.columns)

    def image(self) -> Image:
        with self._guarded():
            program, warnings = self._check()
            if self._request.functors is not None:
                checker.require_functors(program, self._request.functors)
            return start_image(rewrite(program), warnings).image

    def show(self, stage: str) -> str:
        with self._guarded():
            if stage == "syntax":
                return "\n".join(map(tree.show, self._statements()))
            program, _ = self._check()
            if stage == "checked":
                return str(program)
            if stage == "rewritten":
                return str(rewrite(program))
            linker = start_image(rewrite(program))
            tasks = linker.image.tasks
            if stage == "plan":
                joins = (
                    version.plan(linker.layouts, linker.guesses) for task in tasks for version in linker.versions(task)
                )
                return "\n\n".join(str(linker.copies.redirect(join)) for join in joins)
            for task in tasks:
                for version in range(task.versions):
                    linker.plan(task, version, None, counting=False)
            return "\n".join(recipe.generate().text(recipe.name) for recipe in linker.recipes)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """Leave room for the deepest tree that the parser accepts, and add earlier findings to a fatal error."""
        limit = sys.getrecursionlimit()
        collecting = gc.isenabled()
        gc.disable()  # Syntax trees are many small objects that all stay alive.
        sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
        try:
            with self._report:
                yield
            self._report.finish()
        except RecursionError:
            raise Error.at(Span(self._request.name), "the program nests too deeply") from None
        finally:
            sys.setrecursionlimit(limit)
            if collecting:
                gc.enable()

    def _statements(self) -> tuple[tree.Statement, ...]:
        request = self._request
        reader = self._loader.reader
        imports = (tree.Import(path, quoted=True, span=Span("<rules>")) for path in request.imports)
        statements: tuple[tree.Statement, ...] = tuple(imports)
        for path in request.files:
            statements += reader.read_main(path)
        if request.text is not None:
            statements += reader.parse_main(request.text, Path(request.name))
        if request.query is not None:
            statements = tuple(filter(_is_kept_in_queries, statements))
            source = unprocessed(request.query, QUERY)
            self.sources.append(source)
            statements += _answer(source, request.dialect)
        return statements

    def _check(self) -> tuple[Checked, tuple[Diagnostic, ...]]:
        request, loader = self._request, self._loader
        loaded = list(loader.load(self._statements(), request.files))
        program = checker.check(loaded, request, loader, self._report)
        return program, self._report.finish()


def _is_kept_in_queries(statement: tree.Statement) -> bool:
    return not isinstance(statement, tree.Directive) or statement.kind in _KEPT_IN_QUERIES


def _answer(query: Source, dialect: Dialect) -> tuple[tree.Statement, ...]:
    """A rule for a query. Its head gets its variables once the patterns have been expanded."""
    from .syntax.parser import parse_query

    body = parse_query(query)
    span = Span(QUERY, 1, 1, query.text.partition("\n")[0])
    name = tree.Name("relation", ANSWER, span)
    # A name such as `@f:bb.3` becomes a variable that an input relation of its own binds.
    things = {variable.name: variable for variable in tree.find(body, tree.Var) if variable.name.startswith("@")}
    statements: list[tree.Statement] = []
    for number, thing in enumerate(things.values()):
        given = tree.Name("relation", f"@{number}", thing.span)
        label = tree.Label("name", thing.span)
        depth = re.sub(r'"[^"]*"', "", thing.name).count(":")
        if depth >= len(dialect.things):
            raise Error.at(thing.span, "this name has too many parts")
        type = tree.Name("type", dialect.things[depth], thing.span, tree.LIBRARY_SCOPE)
        statements.append(tree.Decl(given, (tree.FieldDecl(label, type),), frozenset(), ()))
        statements.append(tree.Directive("input", given, ((label, thing.name),)))
        body = tree.And((tree.Atom(given, (thing,), thing.span), body))
    return *statements, tree.Rule((tree.Atom(name, (), span),), body, span), tree.Directive("output", name)
