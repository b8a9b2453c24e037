"""Loads a program's files and decides what each name means.

compiler.py runs this before the checker, which then gets one list of statements in which every name is unique.

A name means, in this order: what its file declares; what a file imported there declares; an action, which is an edit
such as `erase`; a relation that its file has rules for; what the shipped rule library declares. So a relation without a
`.decl` is private to its file.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..diagnostics import Error, Report, Span, suggestion
from ..request import Request
from ..schema import PRIMITIVES
from ..syntax import tree
from ..syntax.tree import Name, Statement
from . import library, reading
from .components import Instantiator, declared_names

Key = tuple[str, str]
"""The kind and the text of a name."""


@dataclass
class RuleModule:
    name: str
    shipped: bool
    private: bool = False
    statements: list["Statement | RuleModule"] = field(default_factory=list)
    declared: dict[Key, Name] = field(default_factory=dict)
    derived: set[str] = field(default_factory=set)
    components: dict[str, tree.Component] = field(default_factory=dict)
    parameters: dict[str, tree.Const] = field(default_factory=dict)
    imports: list["RuleModule"] = field(default_factory=list)


class Loader:
    def __init__(self, request: Request, report: Report) -> None:
        dialect, settings = request.dialect, request.settings
        self.reader = reading.Reader(request.preprocessing, report)
        self.parameters: dict[str, int | float | str] = {}
        self.quotes: list[str] = []
        self._dialect = dialect
        self._settings = settings
        self._report = report
        self._index = library.index(dialect.library, dialect.private) if dialect.library else {}
        self._by_path: dict[Path, RuleModule] = {}
        self._by_name: dict[str, RuleModule] = {}

    def load(self, statements: tuple[Statement, ...], paths: Iterable[Path]) -> Iterator[tuple[Statement, bool]]:
        """The statements of the main file and all that it needs, with every name made unique.

        Each comes with whether the main file asked for it, through a chain of `.import`. Only then do actions count.
        """
        main = self._by_name[""] = RuleModule("", shipped=False)
        self._by_path.update({path.resolve(): main for path in paths})
        self._fill(main, self._dialect.adapt("", statements))
        done: set[str] = set()
        yield from ((statement, True) for statement in self._resolve(main, done))
        while waiting := [module for name, module in self._by_name.items() if name not in done]:
            yield from ((statement, False) for statement in self._resolve(waiting[0], done))

    @property
    def main(self) -> RuleModule | None:
        """There is none until `load` has been given its statements."""
        return self._by_name.get("")

    def is_shipped(self, unique_name: str) -> bool:
        """Whether the library declares something, given its name as `load` has spelt it."""
        module = self._by_name.get(unique_name.rpartition("::")[0])
        return module is not None and module.shipped

    def _open(self, path: Path, span: Span) -> RuleModule:
        if module := self._by_path.get(path) or self._by_path.get(path.resolve()):
            self._by_path[path] = module
            return module
        root = self._dialect.library
        shipped = root is not None and path.is_relative_to(root)
        name = library.module_name(root, path) if root and shipped else f"{path.stem}{len(self._by_name)}"
        statements = self._dialect.adapt(name, self.reader.read(path, span))
        private = root is not None and shipped and library.is_private(root, self._dialect.private, path)
        module = self._by_name[name] = self._by_path[path.resolve()] = RuleModule(name, shipped, private)
        self._fill(module, statements)
        return module

    def _import(self, statement: tree.Import) -> RuleModule:
        target, quoted, span = statement
        if quoted:
            return self._open(self.reader.find(target, span), span)
        root = self._dialect.library
        files = library.files(root) if root else {}
        if target not in files:
            raise Error.at(span, f"the library has no file '{target}'{suggestion(target, files)}")
        return self._open(files[target], span)

    def _fill(self, module: RuleModule, statements: tuple[Statement, ...]) -> None:
        imported = {part: self._import(part) for part in statements if isinstance(part, tree.Import)}
        module.imports = list(imported.values())
        for param in (part for part in statements if isinstance(part, tree.Param)):
            name, span = param.label
            if name in module.parameters:
                self._report.error(span, f"the parameter '{name}' is declared twice")
            value = reading.setting(param, self._settings[name]) if name in self._settings else param.default
            module.parameters[name] = value
            self.parameters[name] = value.value
        parameters = {name: value for home in [*module.imports, module] for name, value in home.parameters.items()}

        def prepare(node: tree.Rule | Name) -> object:
            if isinstance(node, Name):
                return node if node.module else node._replace(module=module.name)
            rule = reading.expand(node, self._dialect, parameters, self.quotes, self._report)
            reading.warn_of_lone_variables(rule, self._report)
            return tree.rewrite(rule, Name, prepare)

        prepared: list[Statement] = [tree.rewrite(part, (tree.Rule, Name), prepare) for part in statements]
        for statement in prepared:
            self._define(module, statement)
        inner = {declaration.name.text for declaration in tree.find(tuple(prepared), tree.Decl, skip=(tree.Rule,))}

        def is_new(head: Name) -> bool:
            """Whether a head in a component is an undeclared relation of the component's own."""
            home = self._by_name[head.module]
            outside = head.text in inner or head.text in home.derived or "." in head.text
            return not outside and not self._explicit(home, head)

        instantiator = Instantiator(self._component, is_new, module.name)
        for statement in prepared:
            with self._report:
                match statement:
                    case tree.Import():
                        module.statements.append(imported[statement])
                    case tree.Init():
                        for part in instantiator.instantiate(statement, {}):
                            self._define(module, part)
                            module.statements.append(part)
                    case tree.Override(label):
                        raise Error.at(label.span, ".override belongs inside a component")
                    case tree.Component() | tree.Param():
                        pass
                    case _:
                        module.statements.append(statement)

    def _define(self, module: RuleModule, statement: Statement) -> None:
        for name in declared_names(statement):
            if name.kind == "type" and name.text in PRIMITIVES:
                raise Error.at(name.span, f"the type '{name.text}' is built in")
            first = module.declared.setdefault(name.key, name)
            if first is not name:
                self._report.error(name.span, f"the {name.kind} '{name.text}' is declared twice", (first.span, "first"))
        if isinstance(statement, tree.Rule) and not statement.subsumption:
            module.derived.update(head.name.text for head in statement.heads)
        elif isinstance(statement, tree.Component):
            module.components[statement.head.component.text] = statement

    def _component(self, name: Name) -> tree.Component:
        return self.home(name).components[name.text]

    def _resolve(self, module: RuleModule, done: set[str]) -> Iterator[Statement]:
        def unique(name: Name) -> Name:
            if name.kind in ("operator", "unknown") or (name.kind == "type" and name.text in PRIMITIVES):
                return name
            with self._report:
                home = self.home(name).name
                return name._replace(text=f"{home}::{name.text}" if home else name.text, module=home)
            return name._replace(kind="unknown")

        done.add(module.name)
        for statement in module.statements:
            if not isinstance(statement, RuleModule):
                yield tree.rewrite(statement, Name, unique)
            elif statement.name not in done:
                yield from self._resolve(statement, done)

    def _uses_library(self, module: RuleModule | None) -> bool:
        return module is None or module.shipped or self._dialect.implicit_imports

    def _shipped(self, name: Name) -> RuleModule | None:
        path = self._index.get(name.key) or self._index.get(("instance", name.text.partition(".")[0]))
        module = self._open(path, name.span) if path else None
        return module if module and name.key in module.declared else None

    def _explicit(self, module: RuleModule, name: Name) -> RuleModule | None:
        """The module that declares a name, if a file's own rules for that name would add to it and not hide it."""
        if name.key in module.declared:
            return module
        homes = list({other.name: other for other in module.imports if name.key in other.declared}.values())
        if not module.shipped and name.kind == "relation" and name.text in module.derived:
            homes = [home for home in homes if not home.private]
        if len(homes) > 1:
            notes = ((home.declared[name.key].span, "declared here") for home in homes)
            raise Error.at(name.span, f"more than one imported file declares '{name.text}'", *notes)
        path = self._index.get(name.key)
        root = self._dialect.library
        if root and path and self._uses_library(module) and library.module_name(root, path) == self._dialect.actions:
            homes.append(self._open(path, name.span))
        return homes[0] if homes else None

    def home(self, name: Name) -> RuleModule:
        """The module that defines a name, which may have to be loaded for that."""
        module = self._by_name.get(name.module)
        home = module and self._explicit(module, name)
        if not home and module and name.kind == "relation" and name.text in module.derived:
            home = module
        if not home and self._uses_library(module):
            home = self._shipped(name)
        if home:
            return home
        keys: list[Key] = []
        if module:
            keys += [key for other in [module, *module.imports] for key in other.declared]
            keys += [("relation", text) for text in module.derived]
        if self._uses_library(module):
            keys += self._index
        keys += [("type", text) for text in PRIMITIVES]
        hint = suggestion(name.text, (text for kind, text in keys if kind == name.kind))
        raise Error.at(name.span, f"unknown {name.kind} '{name.text}'{hint}")
