"""Runs the checker, which is the semantic analysis of mirlog's Datalog compiler, as Sema is that of Clang.

../compiler.py calls `check` with the syntax trees of a program's rule files. It refuses rules that make no sense, such
as one with a type error or with a variable that nothing gives a value. It lowers the others to the simple form of
core.py, so that the optimizer and the planner have few cases to handle. It looks only at rules: the public class
`Checker`, which looks for problems in IR, is something else.

The rules are broken into primitive operations and given types. The relations, which are the tables that rules compute,
are put in an order in which they can be computed. Each step reports all the errors that it finds, and drops what the
next step could not make sense of.
"""

import re
from collections.abc import Container, Iterable, Mapping

from ..diagnostics import Error, Report, Span
from ..request import Request
from ..schema import FOLDER_OPTIONS, PRIMITIVES, ActionRule, Functor, Phase, Schema, Transfer, display
from ..syntax import tree
from ..syntax.tree import Name, Rule, Statement
from .core import KEYED, Checked, Clause, Op, Relation, TypedProgram, walk
from .encode import encode
from .eqrel import close_equivalence
from .flatten import flatten
from .ground import ground
from .infer import Inference
from .inline import inline
from .lookups import constant_columns
from .modules import Loader
from .relations import DeclaredRelations
from .strata import check_recursion, stratify
from .subtypes import Subtypes
from .types import Types

Loaded = list[tuple[Statement, bool]]
"""Each statement, with whether the main file asked for it through `.import`. Only then do its actions count."""


def check(loaded: Loaded, request: Request, loader: Loader, report: Report) -> Checked:
    """Errors are left in the report unless they stop the check."""
    declarations = [statement for statement, _ in loaded if not isinstance(statement, Rule | tree.Directive)]
    if not all(map(_is_resolved, declarations)):
        report.finish()
    types = Types((each for each in declarations if isinstance(each, tree.TypeDecl)), report)
    clean = not report.failed
    known = [(statement, asked) for statement, asked in loaded if clean or _is_resolved(statement)]
    table = _declare(loaded, report)
    functors = _functors(declarations, types, report)
    schema = Schema(
        types=types.by_name,
        columns={},
        transfers=[],
        functors=functors,
        phases=[],
        parameters=loader.parameters,
        quotes=loader.quotes,
        rules={},
        lookups={},
        traits={},
    )
    rules = _rules(known, table, schema, request.dialect.actions, report)
    relations = table.by_name
    clauses: list[Clause] = []
    for rule in [*table.extra_rules, *rules]:
        with report:
            clauses += flatten(rule)
    for relation in relations.values():
        if relation.choices and loader.is_shipped(relation.name):  # No result of ours may depend on a plan.
            relation.qualifiers |= {KEYED}
    shipped = {name for name in types.by_name if loader.is_shipped(name)}
    inference = Inference(types, relations, functors)
    subtypes = Subtypes(types, relations, functors, shipped)
    _type(clauses, types, relations, inference, subtypes, report)
    _disable({span for label in request.disabled for span in schema.rules_called(label)}, relations)
    _transfers(known, relations, schema)
    for statement, _ in known:
        if isinstance(statement, tree.Directive) and statement.kind == "limitsize":
            with report:
                _limit_size(statement, relations[statement.name.text])
    draft = TypedProgram(clauses, relations, schema)
    for diagnostic in request.dialect.review(draft):
        report.add(diagnostic)
    if not report.failed:
        schema.traits.update(request.dialect.traits(draft))
    for relation in [relation for relation in relations.values() if "eqrel" in relation.qualifiers]:
        with report:
            link = close_equivalence(relation)
            relations[link.name] = link
    for relation in relations.values():
        relation.written = relation.clauses
    inlined: dict[str, list[Clause]] = {}
    with report:
        inlined = inline(relations)
    goals = [transfer.relation for transfer in schema.transfers if transfer.kind != "input"]
    goals = list(dict.fromkeys([*goals, *(rule.firings for phase in schema.phases for rule in phase.rules)]))
    stored = [name for name, relation in relations.items() if "inline" not in relation.qualifiers]
    for stratum in stratify(relations, goals + stored):
        check_recursion(stratum, report)
        for relation in stratum:
            _ground(relation, report)
    schema.columns.update({name: relation.columns for name, relation in relations.items()})
    strata = stratify(relations, goals)
    schema.lookups.update(constant_columns((relation for stratum in strata for relation in stratum), goals))
    return Checked(schema, strata, goals, relations, inlined)


def require_functors(program: Checked, defined: Container[str]) -> None:
    """Refuse a program whose outputs need a functor that has no definition."""
    report = Report()
    clauses = (clause for stratum in program.strata for relation in stratum for clause in relation.clauses)
    for goal in walk(goal for clause in clauses for goal in clause.body):
        if goal.op is Op.APPLY and goal.name == "user":
            functor = program.schema.functors[str(goal.value)]
            if functor.name not in defined:
                report.add(functor.undefined())
    report.finish()


def _is_resolved(statement: Statement) -> bool:
    return all(name.kind != "unknown" for name in tree.find(statement, Name))


def _declare(loaded: Loaded, report: Report) -> DeclaredRelations:
    table = DeclaredRelations(report)
    for statement, _ in loaded:
        if isinstance(statement, tree.Decl):
            with report:
                table.declare(statement)
    for statement, _ in loaded:
        if isinstance(statement, Rule):
            for head in statement.heads:
                table.infer(head)
    return table


def _functors(statements: Iterable[Statement], types: Types, report: Report) -> dict[str, Functor]:
    functors = {}
    for name, parameters, result in (s for s in statements if isinstance(s, tree.FunctorDecl)):
        for type_name in (*parameters, result):
            if types.by_name[type_name.text].kind not in PRIMITIVES:
                report.error(type_name.span, "a user functor takes and returns numbers and symbols, not records")
        functors[name.text] = Functor(display(name.text), tuple(p.text for p in parameters), result.text, name.span)
    return functors


def _rules(loaded: Loaded, table: DeclaredRelations, schema: Schema, actions: str, report: Report) -> list[Rule]:
    """Lower the rules. The actions of each become one head, whose rows are the rule's firings."""
    rules: list[Rule] = []
    phases = [Phase("main", False, [])]
    for statement, asked in loaded:
        if isinstance(statement, tree.PhaseDecl) and asked:
            phases.append(Phase(statement.label.text, statement.repeat, []))
        if not isinstance(statement, Rule):
            continue
        schema.rules[statement.span] = statement.name
        with report:
            rule = table.lower(statement)
            for atom in tree.find(rule.heads if rule.subsumption else rule.body, tree.Atom):
                if actions and atom.name.module == actions:
                    raise Error.at(atom.span, f"'{display(atom.name.text)}' is an action, so it can only be a head")
            acts = [head for head in rule.heads if actions and head.name.module == actions]
            heads = [head for head in rule.heads if head not in acts]
            if acts and asked:
                columns = tuple(column for head in acts for column in table.by_name[head.name.text].columns)
                label = " and ".join(display(head.name.text) for head in acts)
                firings = table.add(f"{label}#{len(rules)}", columns, rule.span)
                args = tuple(arg for head in acts for arg in head.args)
                heads.append(tree.Atom(Name("relation", firings.name, rule.span), args, rule.span))
                done = tuple((display(head.name.text), len(head.args)) for head in acts)
                phases[-1].rules.append(ActionRule(rule.name, rule.priority, rule.span, firings.name, done))
            rules.append(rule._replace(heads=tuple(heads)))
    schema.phases.extend(phase for phase in phases if phase.rules)
    return rules


def _type(
    clauses: list[Clause],
    types: Types,
    relations: Mapping[str, Relation],
    inference: Inference,
    subtypes: Subtypes,
    report: Report,
) -> None:
    """Infer and check all types, then hand each clause to its relation."""
    typed = inference.run(clauses, report)
    subtypes.complete_columns(typed, inference)
    for clause, variables in typed:
        relation = relations[clause.head.name]
        with report:
            encoded = encode(clause, subtypes.of_variables(clause, variables, report), types)
            if not relation.operator:  # An operator's rule is only there to give it types.
                relation.clauses.append(encoded)
    for relation in relations.values():
        if not relation.keep:
            continue
        kept = relation.columns[relation.keep.column]
        if types.by_name[kept.type].kind not in ("number", "unsigned", "float"):
            report.error(relation.span, "the column with the minimum or maximum must be numeric")


def _disable(rules: set[Span], relations: Mapping[str, Relation]) -> None:
    """Drop the clauses of some rules. Types have been inferred by now, so that disabling a rule changes none."""
    if not rules:
        return
    for relation in relations.values():
        relation.clauses = [clause for clause in relation.clauses if clause.span not in rules]


def _transfers(loaded: Loaded, relations: Mapping[str, Relation], schema: Schema) -> None:
    """A pragma that names a folder becomes an option of each directive that it concerns."""
    pragmas = {statement.key: statement.value for statement, _ in loaded if isinstance(statement, tree.Pragma)}
    for statement, asked in loaded:
        if not isinstance(statement, tree.Directive):
            continue
        kind, name, options = statement
        if kind == "input":
            relations[name.text].source = display(name.text)
        if kind == "input" or (asked and kind != "limitsize"):
            given = {key.text: value for key, value in options}
            if FOLDER_OPTIONS.get(kind) in pragmas:
                given[FOLDER_OPTIONS[kind]] = pragmas[FOLDER_OPTIONS[kind]]
            schema.transfers.append(Transfer(kind, name.text, given, name.span))


def _limit_size(directive: tree.Directive, relation: Relation) -> None:
    span = directive.name.span
    options = {key.text: value for key, value in directive.options}
    if not re.fullmatch(r"[0-9]{1,18}", options.get("n", "")):
        raise Error.at(span, f"give the number of rows, as in '.limitsize {display(relation.name)}(n=100)'")
    if "eqrel" in relation.qualifiers or any(clause.head.target for clause in relation.clauses):
        raise Error.at(span, ".limitsize is not supported on an eqrel, or on a relation with subsumption")
    relation.size_limit = int(options["n"])


def _ground(relation: Relation, report: Report) -> None:
    """Check the clauses, and keep those that are nothing but constants as rows."""
    clauses = relation.clauses
    relation.clauses = []
    for clause in clauses:
        values = {goal.args[0]: goal.value for goal in clause.body if goal.op is Op.CONST}
        if len(values) == len(clause.body) and values.keys() >= set(clause.head.args):
            relation.facts.append(tuple(values[arg] for arg in clause.head.args))
            continue
        with report:
            relation.clauses.append(ground(clause))
