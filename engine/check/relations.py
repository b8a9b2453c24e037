"""Collects a program's relations for checker.py, and lowers the shorthands by which rules may read them.

An atom is a use of a relation, such as `edge(A, B)`. After this step, later ones need handle only that plain form.
Arguments that were given by name have their positions. A transitive closure `edge+(A, B)`, a built-in graph algorithm
such as `immediate_dominators`, and a test `X in [1, 2]` have each become an atom of a new relation.
"""

from typing import Any

from ..diagnostics import Error, Report, Span, plural, suggestion
from ..graphs import OPERATORS
from ..schema import Column, display
from ..syntax import tree
from ..syntax.tree import Atom, Name, Rule, Var
from . import projection
from .core import Extremum, GraphOperator, Relation

MAX_COLUMNS = 250


class DeclaredRelations:
    def __init__(self, report: Report) -> None:
        self.by_name: dict[str, Relation] = {}
        self.extra_rules: list[Rule] = []
        """The rules of the relations made here."""
        self._report = report

    def add(self, name: str, columns: tuple[Column, ...], span: Span) -> Relation:
        if len(columns) > MAX_COLUMNS:
            self._report.error(span, f"a relation has at most {MAX_COLUMNS} columns")
        return self.by_name.setdefault(name, Relation(name, columns, span))

    def declare(self, decl: tree.Decl) -> None:
        columns = tuple(Column(field.label.text, field.type.text) for field in decl.fields)
        relation = self.add(decl.name.text, columns, decl.name.span)
        relation.qualifiers = decl.qualifiers
        for position, field in enumerate(decl.fields):
            if _position(relation, field.label) != position:
                raise Error.at(field.label.span, f"the column '{field.label.text}' is declared twice")
        relation.choices = tuple(_positions(relation, choice) for choice in decl.choices)

    def infer(self, head: Atom) -> None:
        """Declare a relation from the first rule for it. A column is named after the variable that stands there."""
        if head.name.text not in self.by_name:
            given = head.columns or [arg if isinstance(arg, Var) else None for arg in head.args]
            names = [name[0] if name else f"_{position}" for position, name in enumerate(given)]
            self.add(head.name.text, tuple(Column(name, "") for name in names), head.span)

    def lower(self, rule: Rule) -> Rule:
        heads = tuple(self._keep(self._positional(head, in_head=not rule.subsumption)) for head in rule.heads)
        lowered: Rule = self._lower(rule._replace(heads=heads))
        return lowered

    def _lower(self, node: object) -> Any:
        def change(literal: Atom | tree.GraphCall | tree.Test | tree.Aggregate) -> object:
            if isinstance(literal, tree.Aggregate):
                return self._aggregate(
                    literal._replace(target=self._lower(literal.target), body=self._lower(literal.body))
                )
            if isinstance(literal, tree.GraphCall):
                literal = self._graph(literal)
            elif isinstance(literal, tree.Test) and literal.op == "in":
                literal = self._member(literal)
            literal = literal._replace(args=self._lower(literal.args))
            return self._positional(literal) if isinstance(literal, Atom) else literal

        return tree.rewrite(node, (Atom, tree.GraphCall, tree.Test, tree.Aggregate), change)

    def _positional(self, atom: Atom, in_head: bool = False) -> Atom:
        relation = self.by_name[atom.name.text]
        if atom.columns is None:
            if len(atom.args) != len(relation.columns):
                has = plural(len(relation.columns), "column")
                names = ", ".join(column.name for column in relation.columns)
                message = f"'{display(relation.name)}' has {has} ({names}), not {len(atom.args)}"
                raise Error.at(atom.span, message, (relation.span, "defined here"))
            return atom
        args: dict[int, tree.Expr] = {}
        for label, arg in zip(atom.columns, atom.args, strict=True):
            if args.setdefault(_position(relation, label), arg) is not arg:
                raise Error.at(label.span, f"the column '{label.text}' is given twice")
        for position, column in enumerate(relation.columns):
            if in_head and position not in args:
                raise Error.at(atom.span, f"this head gives no value for the column '{column.name}'")
        filled = tuple(args.get(position, Var("_", atom.span)) for position in range(len(relation.columns)))
        return Atom(atom.name, filled, atom.span)

    def _keep(self, head: Atom) -> Atom:
        relation = self.by_name[head.name.text]
        args = list(head.args)
        for position, arg in enumerate(head.args):
            if isinstance(arg, tree.Call) and arg.op.startswith("keep-"):
                keep = Extremum(arg.op.removeprefix("keep-"), position)
                if relation.keep not in (None, keep):
                    raise Error.at(arg.span, f"'{display(relation.name)}' already keeps another minimum or maximum")
                relation.keep = keep
                args[position] = arg.args[0]
        return head._replace(args=tuple(args))

    def _aggregate(self, aggregate: tree.Aggregate) -> tree.Aggregate:
        aggregate = projection.without_repeats(aggregate)
        projections = {atom: self._project(atom) for atom in projection.projected_atoms(aggregate)}
        return aggregate._replace(body=tree.rewrite(aggregate.body, Atom, lambda atom: projections.get(atom, atom)))

    def _project(self, atom: Atom) -> Atom:
        """An atom of a new relation, which lacks the columns where this atom has a wildcard."""
        source = self.by_name[atom.name.text]
        kept = [n for n, arg in enumerate(atom.args) if not projection.is_wildcard(arg)]
        name = atom.name._replace(text=f"{atom.name.text}#{len(self.by_name)}")
        projected = self.add(name.text, tuple(source.columns[n] for n in kept), atom.span)
        projected.qualifiers = source.qualifiers & {"inline"}
        row = tuple(Var(f"X{n}", atom.span) for n in range(len(atom.args)))
        self._define(Atom(name, tuple(row[n] for n in kept), atom.span), atom._replace(args=row))
        return Atom(name, tuple(atom.args[n] for n in kept), atom.span)

    def _member(self, test: tree.Test) -> Atom:
        """Turn `X in [a, b]` into an atom of a new relation, named `in#N`, that has a row for each option."""
        subject, *options = test.args
        name = Name("relation", f"in#{len(self.by_name)}", test.span)
        self.add(name.text, (Column("value", ""),), test.span)
        for option in options:
            if variable := next(tree.find(option, Var), None):
                raise Error.at(variable.span, "the list after 'in' holds constants, not variables")
            self._define(Atom(name, (option,), option.span))
        return Atom(name, (subject,), test.span)

    def _graph(self, graph: tree.GraphCall) -> Atom:
        operator = graph.atom.name.text
        span = graph.atom.span
        if operator != "+" and operator not in OPERATORS:
            raise Error.at(span, f"unknown graph operator '{operator}'{suggestion(operator, OPERATORS)}")
        inputs = ", ".join(name.text for name in graph.inputs)
        shown = ", ".join(display(name.text) for name in graph.inputs)
        name = Name("relation", f"{inputs}::{shown}+" if operator == "+" else f"{inputs}::{operator}[{shown}]", span)
        if name.text not in self.by_name:
            edge = graph.inputs[0]
            if operator == "+":
                self._closure(name, edge)
            else:
                self._operator(name, operator, graph.inputs)
        return graph.atom._replace(name=name)

    def _closure(self, name: Name, edge: Name) -> None:
        span = name.span
        start, via, end = (Var(text, span) for text in ("From", "Via", "To"))
        self.add(name.text, (Column("from", ""), Column("to", "")), span)
        self._define(Atom(name, (start, end), span), Atom(edge, (start, end), span))
        self._define(Atom(name, (start, end), span), Atom(name, (start, via), span), Atom(edge, (via, end), span))

    def _operator(self, name: Name, operator: str, inputs: tuple[Name, ...]) -> None:
        """Add the operator's relation, with a rule that only serves to relate its types to those of its inputs."""
        span = name.span
        columns, rooted = OPERATORS[operator]
        edge_arity, *root_arities = (len(self.by_name[relation.text].columns) for relation in inputs)
        if edge_arity not in (2, 3) or root_arities != ([1] if rooted else []):
            wanted = "edges (from, to, and optionally a rank)"
            if rooted:
                wanted += " and roots (one column)"
            raise Error.at(span, f"'{operator}' reads a relation of {wanted}")
        relation = self.add(name.text, tuple(Column(column, "") for column in columns), span)
        relation.operator = GraphOperator(operator, tuple(relation.text for relation in inputs))
        node = Var("Node", span)
        number = tree.Call("autoinc", (), span)
        edge = Atom(inputs[0], (node, node, number)[:edge_arity], span)
        head = Atom(name, (node, node, *[number] * (len(columns) - 2)), span)
        self._define(head, edge, *(Atom(roots, (node,), span) for roots in inputs[1:]))

    def _define(self, head: Atom, *body: Atom) -> None:
        self.extra_rules.append(self.lower(Rule((head,), tree.And(body), head.span)))


def _positions(relation: Relation, labels: tuple[tree.Label, ...]) -> tuple[int, ...]:
    return tuple(sorted({_position(relation, label) for label in labels}))


def _position(relation: Relation, label: tree.Label) -> int:
    names = [column.name for column in relation.columns]
    if label.text not in names:
        message = f"'{display(relation.name)}' has no column '{label.text}'; its columns are {', '.join(names)}"
        raise Error.at(label.span, message)
    return names.index(label.text)
