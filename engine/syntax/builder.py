"""Turns the parse tree of a rule file into the syntax tree of tree.py, which is what the checker reads.

parser.py gets the parse tree from lark, a parser generator, and hands it to `Builder`. That groups operators by
precedence, decodes numbers and strings, and records places in the source. A method that builds a node is named for its
rule in grammar.lark.
"""

import bisect
import itertools
import re
from typing import Any, NamedTuple

import lark
from lark import Token

from ..diagnostics import Error, Report, Span
from . import tree
from .preprocess import Source
from .tree import Atom, Call, Const, Expr, FieldDecl, Label, Literal, Name

MAX_DEPTH = 200

_LOOSEST_FIRST = ["lor", "lxor", "land", "bor", "bxor", "band", "bshl bshr bshru", "+ -", "* / %", "prefix", "^"]
_PRECEDENCE = {op: level for level, ops in enumerate(_LOOSEST_FIRST) for op in ops.split()}
_ESCAPES = dict(zip("\"'\\abfnrtv", "\"'\\\a\b\f\n\r\t\v", strict=True))


class _Chain(NamedTuple):
    """Operands and operators in source order, before precedence has grouped them."""

    items: list[Any]


class _Columns(NamedTuple):
    labels: tuple[Label, ...] | None
    args: tuple[Expr, ...]


Options = tuple[tuple[Label, str], ...]


class Builder:
    def __init__(self, source: Source, is_query: bool) -> None:
        self._origins = source.origins
        self._is_query = is_query
        self._lines = source.text.split("\n")
        self._starts = [0, *itertools.accumulate(len(line) + 1 for line in self._lines[:-1])]
        self._report = Report()

    def span_at(self, position: int) -> Span:
        line = bisect.bisect(self._starts, position) - 1
        return Span(*self._origins[line], position - self._starts[line] + 1, self._lines[line])

    def build(self, root: lark.Tree[Token]) -> Any:
        built: dict[int, Any] = {}
        for node in root.iter_subtrees():
            parts = [built.pop(id(part)) if isinstance(part, lark.Tree) else part for part in node.children]
            if node.data != "expr":
                parts = [self._group(part) if isinstance(part, _Chain) else part for part in parts]
            built[id(node)] = getattr(self, node.data)(*parts)
        self._report.finish()
        _limit_depth(built[id(root)])
        return built[id(root)]

    def _span(self, token: Token) -> Span:
        return self.span_at(token.start_pos or 0)

    def _label(self, token: Token) -> Label:
        return Label(str(token), self._span(token))

    def _string(self, token: Token) -> str:
        def unescape(escape: re.Match[str]) -> str:
            if escape[1] not in _ESCAPES:
                self._report.error(self._span(token), f"unknown escape {escape[0]}; write a backslash as \\\\")
            return _ESCAPES.get(escape[1], "")

        return re.sub(r"\\(.)", unescape, token[1:-1])

    # Files and declarations

    def file(self, *statements: Any) -> tuple[tree.Statement, ...]:
        return tuple(item for part in statements for item in (part if isinstance(part, list) else [part]))

    def query(self, body: Literal) -> Literal:
        return body

    def annotated(self, annotations: Options, declaration: Any) -> Any:
        for label, _ in annotations:
            if label.text != "doc":
                self._report.error(label.span, f"the annotation '{label.text}' is not supported on a declaration")
        return declaration

    def name(self, *parts: Token) -> Label:
        return Label(".".join(parts), self._span(parts[0]))

    def idents(self, *tokens: Token) -> tuple[Label, ...]:
        return tuple(map(self._label, tokens))

    def _all(self, *parts: Any) -> tuple[Any, ...]:
        return parts

    names = fields = qualifiers = choices = annotations = column = plan = order = _all

    def field(self, label: Token, type: Label) -> FieldDecl:
        return FieldDecl(self._label(label), Name("type", *type))

    def decl(self, labels: tuple[Label, ...], fields: Any, tokens: Any, choices: Any) -> list[tree.Statement]:
        qualifiers = frozenset(map(str, tokens))
        statements: list[tree.Statement] = []
        for name in (Name("relation", *label) for label in labels):
            statements.append(tree.Decl(name, fields, qualifiers, choices or ()))
            statements += [tree.Directive(kind, name) for kind in sorted(qualifiers & {"input", "output", "printsize"})]
        return statements

    def _type(self, token: Token) -> Name:
        return Name("type", *self._label(token))

    def subtype(self, name: Token, base: Label) -> tree.TypeDecl:
        return tree.TypeDecl(self._type(name), "subtype", (Name("type", *base),))

    def symbol_type(self, name: Token) -> tree.TypeDecl:
        return self.subtype(name, Label("symbol", self._span(name)))

    def number_type(self, name: Token) -> tree.TypeDecl:
        return self.subtype(name, Label("number", self._span(name)))

    def union_type(self, name: Token, *members: Label) -> tree.TypeDecl:
        return tree.TypeDecl(self._type(name), "union", tuple(Name("type", *member) for member in members))

    def record_type(self, name: Token, fields: tuple[FieldDecl, ...]) -> tree.TypeDecl:
        return tree.TypeDecl(self._type(name), "record", fields=fields)

    def sum_type(self, name: Token, *branches: tree.BranchDecl) -> tree.TypeDecl:
        return tree.TypeDecl(self._type(name), "sum", branches=branches)

    def branch(self, name: Token, fields: tuple[FieldDecl, ...]) -> tree.BranchDecl:
        return tree.BranchDecl(Name("branch", *self._label(name)), fields)

    def directive(self, kind: Token, labels: tuple[Label, ...], *options: tuple[Label, str]) -> list[tree.Directive]:
        return [tree.Directive(kind[1:], Name("relation", *label), options) for label in labels]

    def option(self, key: Token, *value: Token) -> tuple[Label, str]:
        return self._label(key), self._string(value[0]) if value[0].type == "STRING" else "".join(value)

    def instance(self, name: Token, arguments: tuple[Label, ...] | None) -> tree.Instance:
        return tree.Instance(Name("component", *self._label(name)), tuple(Name("type", *a) for a in arguments or ()))

    def component(self, head: tree.Instance, *rest: Any) -> tree.Component:
        return tree.Component(head, rest[:-1], rest[-1])

    def init(self, name: Token, instance: tree.Instance) -> tree.Init:
        return tree.Init(self._label(name), instance)

    def override(self, name: Token) -> tree.Override:
        return tree.Override(self._label(name))

    def functor(self, name: Token, *labels: Label) -> tree.FunctorDecl:
        *parameters, result = (Name("type", *label) for label in labels)
        return tree.FunctorDecl(Name("functor", *self._label(name)), tuple(parameters), result)

    def named_parameter(self, _name: Token, type: Label) -> Label:
        return type

    def pragma(self, key: Token, value: Token | None) -> tree.Pragma:
        """A pragma sets one of souffle's options. Most only tune its speed, and it too accepts any name."""
        pragma = tree.Pragma(self._string(key), self._string(value) if value else "")
        if pragma.key == "provenance" and pragma.value != "none":
            self._report.error(self._span(key), f"the pragma {key} is not supported")
        return pragma

    def include(self, path: Token) -> tree.Include:
        return tree.Include(self._string(path), self._span(path))

    def once(self, token: Token) -> tree.Once:
        return tree.Once(self._span(token))

    def import_(self, target: Token | Label) -> tree.Import:
        if isinstance(target, Label):
            return tree.Import(target.text, False, target.span)
        return tree.Import(self._string(target), True, self._span(target))

    def param(self, name: Token, default: Const) -> tree.Param:
        return tree.Param(self._label(name), default)

    def negated(self, constant: Const) -> Const:
        if isinstance(constant.value, str):
            raise Error.at(constant.span, "only a number can be negated")
        return constant._replace(value=-constant.value)

    def phase(self, name: Token, repeat: Token | None) -> tree.PhaseDecl:
        return tree.PhaseDecl(self._label(name), repeat is not None)

    # Rules

    def fact(self, annotations: Options | None, head: Atom) -> tree.Rule:
        return self.rule(annotations, head, tree.And(()))

    def rule(self, annotations: Options | None, *parts: Any) -> tree.Rule:
        *heads, body = (part for part in parts if type(part) is not tuple)  # A plain tuple is a .plan hint.
        rule = tree.Rule(tuple(heads), body, heads[0].span)
        for label, value in annotations or ():
            if label.text == "name":
                rule = rule._replace(name=value)
            elif label.text == "priority" and re.fullmatch(r"-?[0-9]{1,18}", value):
                rule = rule._replace(priority=int(value))
            elif label.text == "priority":
                self._report.error(label.span, "a priority is a whole number")
            elif label.text != "doc":
                self._report.error(label.span, f"the annotation '{label.text}' is not supported; use name or priority")
        return rule

    def subsumption(self, *parts: Any) -> tree.Rule:
        return self.rule(*parts)._replace(subsumption=True)

    def disjunction(self, *parts: Literal) -> Literal:
        return parts[0] if len(parts) == 1 else tree.Or(parts)

    def conjunction(self, *parts: Literal) -> Literal:
        return parts[0] if len(parts) == 1 else tree.And(parts)

    def negation(self, token: Token, body: Literal) -> Literal:
        return tree.Not(body, self._span(token))

    def compare(self, left: Expr, op: Token, right: Expr) -> Literal:
        return self.test(op, left, right)

    def test(self, op: Token, *args: Expr) -> Literal:
        return tree.Test(str(op), args, self._span(op))

    def truth(self, token: Token) -> Literal:
        return tree.And(()) if token == "true" else tree.Or(())

    def pattern(self, subject: Expr, quote: Token) -> Literal:
        return tree.Match(subject, self.quote(quote))

    def member(self, subject: Expr, options: _Columns) -> Literal:
        return tree.Test("in", (subject, *options.args), subject.span)

    def closure(self, edge: Expr, plus: Token, *args: Expr) -> Literal:
        if not isinstance(edge, tree.Var):
            raise Error.at(self._span(plus), "the transitive closure 'edge+(From, To)' starts with a relation's name")
        return tree.GraphCall((Name("relation", *edge),), Atom(Name("operator", "+", edge.span), args, edge.span))

    def graph(self, operator: Token, inputs: tuple[Label, ...], columns: _Columns) -> Literal:
        atom = self.atom(self._label(operator), columns)
        names = tuple(Name("relation", *label) for label in inputs)
        return tree.GraphCall(names, atom._replace(name=atom.name._replace(kind="operator")))

    def atom(self, name: Label, columns: _Columns) -> Atom:
        return Atom(Name("relation", *name), columns.args, name.span, columns.labels)

    def args(self, *args: Expr) -> _Columns:
        return _Columns(None, args)

    def columns(self, *pairs: tuple[Token, Expr]) -> _Columns:
        return _Columns(tuple(self._label(token) for token, _ in pairs), tuple(arg for _, arg in pairs))

    def keep(self, op: Token, value: Expr) -> Expr:
        if op not in ("min", "max"):
            raise Error.at(self._span(op), f"'{op}' needs a body, as in '{op} X : {{ ... }}'")
        return Call(f"keep-{op}", (value,), self._span(op))

    # Expressions

    def expr(self, *parts: Any) -> _Chain:
        chain = parts[0] if isinstance(parts[0], _Chain) else _Chain([parts[0]])
        chain.items.extend(parts[1:])
        return chain

    def prefixed(self, op: Token, operand: Any) -> list[Any]:
        """A prefix operator binds less tightly than `^`, so it stays in the chain, in a list with its operand."""
        items = operand if isinstance(operand, list) else [operand]
        items.append(op)
        return items

    def _group(self, chain: _Chain) -> Expr:
        """Apply precedence to a chain, with the shunting-yard algorithm."""
        operands: list[Expr] = []
        operators: list[tuple[int, Token]] = []

        def reduce(level: int) -> None:
            while operators and operators[-1][0] >= level:
                precedence, op = operators.pop()
                right = operands.pop()
                if precedence != _PRECEDENCE["prefix"]:
                    operands.append(Call(str(op), (operands.pop(), right), self._span(op)))
                elif op == "-" and isinstance(right, Const) and right.kind in ("integer", "float"):
                    operands.append(self.negated(right)._replace(span=self._span(op)))
                else:
                    operands.append(Call("neg" if op == "-" else str(op), (right,), self._span(op)))

        for item in chain.items:
            if isinstance(item, Token):
                level = _PRECEDENCE[item]
                reduce(level + 1 if item == "^" else level)  # Only `^` groups from the right.
                operators.append((_PRECEDENCE[item], item))
            else:
                operand, *prefixes = item if isinstance(item, list) else [item]
                operators += [(_PRECEDENCE["prefix"], op) for op in reversed(prefixes)]
                operands.append(operand)
        reduce(0)
        return operands[0]

    def group(self, inner: Expr) -> Expr:
        return inner

    def constant(self, token: Token) -> Const:
        span = self._span(token)
        match token.type:
            case "STRING":
                return Const("symbol", self._string(token), span)
            case "NIL":
                return Const("nil", 0, span)
            case "FLOAT":
                return Const("float", float(token), span)
        if len(token) > 80:
            raise Error.at(span, "this number does not fit in 64 bits")
        if token.type == "ADDRESS":
            parts = [int(part) for part in token.split(".")]
            if max(parts) > 255:
                raise Error.at(span, "each part of an IP address is at most 255")
            return Const("integer", int.from_bytes(parts, signed=True), span)  # Soufflé makes it a 32-bit number.
        digits = token.removesuffix("u")
        value = int(digits, 0 if digits[:2] in ("0x", "0b") else 10)
        return Const("unsigned" if token.endswith("u") else "integer", value, span)

    def variable(self, token: Token) -> Expr:
        return tree.Var(*self._label(token))

    def thing(self, token: Token) -> Expr:
        """A name such as `@f:bb.3` is a variable, to which the compiler gives a value."""
        if not self._is_query:
            self._report.error(self._span(token), f"only a query can name a thing in the IR, as {token} does")
        return self.variable(token)

    def quote(self, token: Token) -> tree.Quote:
        return tree.Quote(token[1:-1], self._span(token))

    def counter(self, token: Token) -> Expr:
        return Call("autoinc", (), self._span(token))

    def record(self, bracket: Token, fields: _Columns) -> Expr:
        return Call("record", fields.args, self._span(bracket))

    def construct(self, dollar: Token, branch: Label, fields: _Columns) -> Expr:
        return Call("branch", fields.args, self._span(dollar), Name("branch", *branch))

    def cast(self, value: Expr, type: Label) -> Expr:
        return Call("as", (value,), type.span, Name("type", *type))

    def new(self, type: Label, key: _Columns) -> Expr:
        return Call("new", key.args, type.span, Name("type", *type))

    def user_call(self, name: Token, args: _Columns) -> Expr:
        return Call("user", args.args, self._span(name), Name("functor", *self._label(name)))

    def call(self, op: Token, args: _Columns) -> Expr:
        if op == "recursive_iteration_cnt":
            self._report.error(self._span(op), f"{op} is not supported")
        return Call(str(op), args.args, self._span(op))

    def extreme(self, op: Token, first: Expr, rest: _Columns) -> Expr:
        if op not in ("min", "max"):
            raise Error.at(self._span(op), f"'{op}' is an aggregate, as in '{op} X : {{ ... }}'")
        return Call(str(op), (first, *rest.args), self._span(op))

    def aggregate(self, op: Token, target: Expr | None, body: Literal) -> Expr:
        return tree.Aggregate(str(op), target, body, self._span(op))

    def count(self, op: Token, body: Literal) -> Expr:
        return self.aggregate(op, None, body)


def _limit_depth(root: tuple[Any, ...]) -> None:
    """Refuse trees that later stages, which recurse, could not walk."""
    level = [root]
    for _ in range(2 * MAX_DEPTH):
        level = [part for node in level for part in node if isinstance(part, tuple) and type(part) is not Span]
    if span := next(tree.find(tuple(level), Span), None):
        raise Error.at(span, f"an expression nests more than {MAX_DEPTH} deep")
