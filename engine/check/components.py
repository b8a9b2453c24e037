"""Instantiates components. A component is a group of declarations and rules that can be reused, like a C++ template.

`.comp Graph { ... }` defines one, and `.init g = Graph` makes an instance. As in Soufflé, that copies the component's
statements under the instance's name, so its relation `edge` becomes `g.edge`.
"""

from collections.abc import Callable, Iterator, Mapping

from ..diagnostics import Error, Span, plural
from ..syntax import tree
from ..syntax.tree import Component, Instance, Name, Statement

_MAX_DEPTH = 40
_MAX_INSTANCES = 10_000

Nested = Mapping[str, Component]


def declared_names(statement: Statement) -> list[Name]:
    match statement:
        case tree.Decl(name) | tree.FunctorDecl(name):
            return [name]
        case tree.TypeDecl(name):
            return [name, *(branch.name for branch in statement.branches)]
        case Component(head):
            return [head.component]
    return []


class Instantiator:
    """`find` looks up a top-level component. `is_new` says whether a rule's head names no relation outside."""

    def __init__(self, find: Callable[[Name], Component], is_new: Callable[[Name], bool], module: str) -> None:
        self._find = find
        self._is_new = is_new
        self._module = module
        self._instances = 0

    def instantiate(self, init: tree.Init, nested: Nested, depth: int = 0) -> list[Statement]:
        body = self._inherit(init.instance, nested, depth)
        nested = {**nested, **{part.head.component.text: part for part in body if isinstance(part, Component)}}
        statements: list[Statement] = []
        for part in body:
            if isinstance(part, tree.Init):
                statements += self.instantiate(part, nested, depth + 1)
            elif isinstance(part, tree.Import | tree.Param | tree.PhaseDecl):
                raise Error.at(next(tree.find(part, Span)), "this directive cannot stand inside a component")
            elif not isinstance(part, Component):
                statements.append(part)
        own = {name.key for statement in statements for name in declared_names(statement)}
        heads = (head.name for rule in statements if isinstance(rule, tree.Rule) for head in rule.heads)
        inner = tuple(f"{part.label.text}." for part in body if isinstance(part, tree.Init))
        own |= {name.key for name in heads if self._is_new(name) or name.text.startswith(inner)}

        def qualify(name: Name) -> Name:
            if name.key not in own or name.module == tree.LIBRARY_SCOPE:
                return name
            return name._replace(text=f"{init.label.text}.{name.text}", module=self._module)

        return [tree.rewrite(statement, Name, qualify) for statement in statements]

    def _inherit(self, instance: Instance, nested: Nested, depth: int) -> list[Statement]:
        """A component's statements, after those of its bases, with its parameters filled in."""
        name = instance.component
        self._instances += 1
        if depth > _MAX_DEPTH or self._instances > _MAX_INSTANCES:
            raise Error.at(name.span, f"the component '{name.text}' contains or extends itself, or nests too deeply")
        component = nested.get(name.text) or self._find(name)
        parameters = component.head.arguments
        if len(parameters) != len(instance.arguments):
            raise Error.at(name.span, f"the component '{name.text}' takes {plural(len(parameters), 'parameter')}")
        arguments = zip(parameters, instance.arguments, strict=True)
        component = _bind(component, {parameter.text: argument for parameter, argument in arguments})
        inherited = [part for base in component.bases for part in self._inherit(base, nested, depth + 1)]
        for override in component.body:
            if isinstance(override, tree.Override):
                inherited = list(_without_rules(inherited, override.label))
        return inherited + [part for part in component.body if not isinstance(part, tree.Override)]


def _bind(component: Component, arguments: dict[str, Name]) -> Component:
    def fill(node: Name | Component) -> object:
        if isinstance(node, Component):
            shadowed = {parameter.text for parameter in node.head.arguments}
            return _bind(node, {text: name for text, name in arguments.items() if text not in shadowed})
        if node.kind in ("type", "component") and node.text in arguments:
            return arguments[node.text]._replace(kind=node.kind)
        return node

    bases, body = tree.rewrite((component.bases, component.body), (Name, Component), fill)
    return Component(component.head, bases, body)


def _without_rules(statements: list[Statement], relation: tree.Label) -> Iterator[Statement]:
    if not any(isinstance(part, tree.Decl) and part.name.text == relation.text for part in statements):
        raise Error.at(relation.span, f"no base component declares '{relation.text}'")
    for statement in statements:
        if not isinstance(statement, tree.Rule):
            yield statement
        elif heads := tuple(head for head in statement.heads if head.name.text != relation.text):
            yield statement._replace(heads=heads)
