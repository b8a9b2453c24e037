"""Random Datalog programs, and two ways to evaluate them that share nothing with the engine.

A term is a variable (a capitalized string), "_", a number, a tuple (a record), or a `Sum`.
"""

import itertools
import operator
import random
from typing import NamedTuple

COMPARISONS = {"<": operator.lt, "<=": operator.le, "!=": operator.ne, "=": operator.eq, ">": operator.gt}
AGGREGATES = {"count": len, "sum": sum, "min": min, "max": max}
VALUES = [  # Each set lies in several words when packed. Columns of them are words, dense, or of changing width.
    [-65, -1, 0, 1, 2, 63, 64, 200],
    [0, 1, 2, 3, 4, 7, 63, 64],
    [0, 1, 2, 64, 255, 256, 70_000, 1 << 24],
]


class Sum(NamedTuple):
    left: str
    right: int | str
    modulus: int = 0


class Atom(NamedTuple):
    name: str
    args: tuple
    negated: bool = False


class Compare(NamedTuple):
    op: str
    left: object
    right: object


class Aggregate(NamedTuple):
    result: str
    op: str
    target: str
    body: tuple


class Rule(NamedTuple):
    head: Atom
    body: tuple


class Program(NamedTuple):
    """`columns` has "number" or "Pair" for each column. A relation in `least` keeps the least of its last column."""

    columns: dict
    facts: dict
    strata: list
    least: set
    values: list


def generate(seed):
    rng, values = random.Random(seed), VALUES[seed % len(VALUES)]
    columns = {f"e{n}": ["number"] * arity for n, arity in enumerate([1, 2, 2, 3])}
    facts = {
        name: {tuple(rng.choices(values, k=len(c))) for _ in range(rng.randint(0, 6 * len(c)))}
        for name, c in columns.items()
    }
    facts["e1"].add((0, 1))
    program = Program(columns, facts, [], set(), values)
    for level in range(rng.randint(2, 4)):
        rng.choice([_recursion, _recursion, _recursion, _aggregation, _records, _shortest])(rng, program, f"r{level}")
    return program


def _plain(program):
    return [name for name, columns in program.columns.items() if "Pair" not in columns]


def _atom(rng, program, name, variables):
    choices = [*variables * 3, "_", rng.choice(program.values)]
    return Atom(name, tuple(rng.choice(choices) for _ in program.columns[name]))


def _variables(atoms):
    return sorted({arg for atom in atoms for arg in atom.args if isinstance(arg, str) and arg != "_"})


def _recursion(rng, program, prefix):
    earlier, own, rules = _plain(program), [prefix + letter for letter in "ab"[: rng.randint(1, 2)]], []
    program.columns.update({name: ["number"] * rng.randint(1, 3) for name in own})
    for name, recursive in itertools.product(own, [False, True, True]):
        sources = [
            rng.choice(own if recursive else earlier),
            *rng.choices(earlier + own * recursive, k=rng.randint(0, 2)),
        ]
        body = [_atom(rng, program, source, ["A", "B", "C", "D"]) for source in sources]
        bound = _variables(body)
        if bound and rng.random() < 0.4:
            body.append(_atom(rng, program, rng.choice(earlier), bound)._replace(negated=True))
        if bound and rng.random() < 0.3:
            body.append(Compare(rng.choice(list(COMPARISONS)), rng.choice(bound), rng.choice([*bound, 1])))
        if bound and rng.random() < 0.2:
            body.append(Compare("=", "N", Sum(rng.choice(bound), 100, 5)))
            bound.append("N")
        head = Atom(name, tuple(rng.choice(bound * 4 or program.values) for _ in program.columns[name]))
        rules.append(Rule(head, tuple(body)))
    program.strata.append(rules)


def binary(rng, program):
    return rng.choice([name for name in _plain(program) if len(program.columns[name]) == 2])


def _aggregation(rng, program, name):
    first, second = binary(rng, program), binary(rng, program)
    joined = Atom(second, ("V", "W" if len(program.strata) % 2 else "_"))
    inner = [Atom(first, ("G", "V")), *[joined] * rng.randint(0, 1)]
    aggregate = Aggregate("N", rng.choice(list(AGGREGATES)), "V", tuple(inner))
    program.columns[name] = ["number"] * 2
    program.strata.append([Rule(Atom(name, ("G", "N")), (Atom(binary(rng, program), ("G", "_")), aggregate))])


def _records(rng, program, name):
    edge, other, pairs = binary(rng, program), binary(rng, program), f"{name}p"
    program.columns.update({pairs: ["Pair"], name: ["number"] * 2})
    step = Rule(Atom(pairs, (("A", "C"),)), (Atom(pairs, (("A", "B"),)), Atom(other, ("B", "C"))))
    program.strata.append([Rule(Atom(pairs, (("A", "B"),)), (Atom(edge, ("A", "B")),)), step])
    lonely = (Atom(pairs, (("A", "B"),)), Atom(pairs, (("B", "A"),), negated=True))
    program.strata.append([Rule(Atom(name, ("B", "A")), lonely)])


def _shortest(rng, program, name):
    start = Rule(Atom(name, ("A", 0)), (Atom(binary(rng, program), ("A", rng.choice(program.values))),))
    steps = [
        Rule(
            Atom(name, ("B", "M")), (Atom(name, ("A", "N")), Atom(edge, ("A", "B")), Compare("=", "M", Sum("N", cost)))
        )
        for edge, cost in [(binary(rng, program), 1), (binary(rng, program), 3)]
    ]
    program.columns[name] = ["number"] * 2
    program.least.add(name)
    program.strata.append([start, *steps])


def derived(program):
    return sorted(program.columns.keys() - program.facts.keys())


# The naive evaluator: try every rule on everything, until nothing changes.


def _value(term, known):
    if isinstance(term, Sum):
        total = _value(term.left, known) + _value(term.right, known)
        return (total * total) % term.modulus if term.modulus else total
    if isinstance(term, tuple):
        return tuple(_value(part, known) for part in term)
    return known[term] if isinstance(term, str) else term


def _unify(term, value, known):
    if isinstance(term, tuple):
        return all(_unify(part, field, known) for part, field in zip(term, value, strict=True))
    return term == "_" or (known.setdefault(term, value) if isinstance(term, str) else term) == value


def _solve(body, known, rows):
    if not body:
        yield known
        return
    literal, *rest = body
    if isinstance(literal, Atom):
        found = [new for row in rows[literal.name] if _unify(literal.args, row, new := dict(known))]
        found = [known] * (not found) if literal.negated else found
    elif isinstance(literal, Aggregate):
        solutions = list(_solve(literal.body, known, rows))
        if len(literal.body) > 1:  # In a join, solutions that differ only in a wildcard count once.
            solutions = [dict(distinct) for distinct in {frozenset(solution.items()) for solution in solutions}]
        values = [solution[literal.target] for solution in solutions]
        defined = values or literal.op in ("count", "sum")
        found = [known | {literal.result: AGGREGATES[literal.op](values)}] if defined else []
    elif isinstance(literal.right, Sum):
        found = [known | {literal.left: _value(literal.right, known)}]
    else:
        found = [known] * COMPARISONS[literal.op](_value(literal.left, known), _value(literal.right, known))
    for solution in found:
        yield from _solve(rest, solution, rows)


def evaluate(program):
    rows = {name: set(program.facts.get(name, ())) for name in program.columns}
    for rules in program.strata:
        before = None
        while before != rows:
            before = {name: set(some) for name, some in rows.items()}
            for head, body in rules:
                rows[head.name] |= {_value(head.args, solution) for solution in _solve(body, {}, before)}
                if head.name in program.least:
                    rows[head.name] = set(dict(sorted(rows[head.name], reverse=True)).items())
    return {name: rows[name] for name in derived(program)}


# As text


def _term(term, brackets="[]"):
    if isinstance(term, Sum):
        total = f"({term.left} + {term.right})"
        return f"({total} * {total}) % {term.modulus}" if term.modulus else total
    if isinstance(term, tuple):
        return f"{brackets[0]}{', '.join(_term(part, brackets) for part in term)}{brackets[1]}"
    return str(term)


def _literal(literal, rng):
    if isinstance(literal, Atom):
        return f"{'!' * literal.negated}{literal.name}({', '.join(map(_term, literal.args))})"
    if isinstance(literal, Compare):
        return f"{_term(literal.left)} {literal.op} {_term(literal.right)}"
    target = "" if literal.op == "count" else literal.target
    return f"{literal.result} = {literal.op} {target} : {{ {_body(literal.body, rng)} }}"


def _shuffled(items, rng):
    return rng.sample(list(items), len(items)) if rng else list(items)


def _body(body, rng):
    return ", ".join(_literal(literal, rng) for literal in _shuffled(body, rng))


def text(program, rng=None):
    """The program for mirlog. With `rng`, its statements and the conditions of each rule come in a random order."""
    statements = [".type Pair = [first: number, second: number]", *(f".output {name}" for name in derived(program))]
    for name, columns in program.columns.items():
        statements.append(f".decl {name}({', '.join(f'c{n}: {kind}' for n, kind in enumerate(columns))})")
        statements += [f"{_literal(Atom(name, row), rng)}." for row in sorted(program.facts.get(name, ()))]
    for head, body in itertools.chain(*program.strata):
        shown = (
            f"{head.name}({head.args[0]}, min {head.args[1]})" if head.name in program.least else _literal(head, rng)
        )
        statements.append(f"{shown} :- {_body(body, rng)}.")
    return "\n".join(_shuffled(statements, rng))


class PyDatalog:
    """The same program for pyDatalog, which has no wildcards, and no minimum through recursion."""

    def __init__(self, program):
        self._program, self._lines, self._fresh = program, [], itertools.count()

    def _name(self, arg):
        return f"X{next(self._fresh)}" if arg == "_" else _term(arg, "()")

    def _atom(self, atom, rename=""):
        return f"{rename or atom.name}({', '.join(map(self._name, atom.args))})"

    def _literal(self, literal):
        if isinstance(literal, Compare):
            return f"({literal.left} {'==' if literal.op == '=' else literal.op} {_term(literal.right)})"
        if not literal.negated or "_" not in literal.args:
            return "~" * literal.negated + self._atom(literal)
        some = f"some{next(self._fresh)}({', '.join(['0', *_variables([literal])])})"
        self._lines.append(f"{some} <= {self._atom(literal)}")
        return f"~{some}"

    def _aggregate(self, head, keys, aggregate):
        inner, each = " & ".join(map(self._atom, aggregate.body)), f"({', '.join(_variables(aggregate.body))})"
        fold = {"count": f"sum_(One, for_each={each})", "sum": f"sum_(V, for_each={each})"}.get(
            aggregate.op, f"{aggregate.op}_(V, order_by=V)"
        )
        name = head.name
        self._lines += [
            f"({name}f[G] == {fold}) <= {inner} & (One == 1)",
            f"{name}(G, N) <= {self._atom(keys)} & ({name}f[G] == N)",
        ]
        if aggregate.op in ("count", "sum"):
            self._lines += [f"{name}any(G) <= {inner}", f"{name}(G, 0) <= {self._atom(keys)} & ~{name}any(G)"]

    def _least(self, rules):
        name = rules[0].head.name
        for head, body in rules:
            literals = [
                self._atom(part, f"{name}all") if getattr(part, "name", "") == name else self._literal(part)
                for part in body
            ]
            bound = [f"(M < {3 * (len(self._program.values) + 25)})"] * (len(body) > 1)
            self._lines.append(f"{self._atom(head, f'{name}all')} <= {' & '.join(literals + bound)}")
        self._lines += [f"({name}f[A] == min_(N, order_by=N)) <= {name}all(A, N)", f"{name}(A, N) <= ({name}f[A] == N)"]

    def evaluate(self):
        """One stratum at a time, with the earlier answers as facts.

        pyDatalog does not end on some wider, non-linear or mutual recursions. There it is asked for one round at a time.
        """
        rows = dict(self._program.facts)
        for rules in self._program.strata:
            heads = [rule.head.name for rule in rules]
            reads = [[part for part in rule.body if getattr(part, "name", "") in heads] for rule in rules]
            if len(set(heads)) == 1 and all(len(atoms) <= 1 for atoms in reads) and len(rules[0].head.args) < 3:
                rows |= self._ask(rules, rows)
                continue
            renamed = [Rule(head._replace(name=f"next{head.name}"), body) for head, body in rules]
            rows |= (found := dict.fromkeys(heads, frozenset()))
            while (step := {name[4:]: new for name, new in self._ask(renamed, rows).items()}) != found:
                rows |= (found := step)
        return {name: rows[name] for name in derived(self._program)}

    def _ask(self, rules, earlier):
        from pyDatalog import pyDatalog

        self._lines = []
        for name, rows in earlier.items():
            blank = Atom(name, (0,) * len(self._program.columns[name]))  # This makes an empty relation known.
            self._lines += [
                f"+{self._atom(blank)}",
                f"-{self._atom(blank)}",
                *(f"+{self._atom(Atom(name, r))}" for r in rows),
            ]
        if rules[0].head.name in self._program.least:
            self._least(rules)
        elif isinstance(rules[0].body[-1], Aggregate):
            self._aggregate(rules[0].head, *rules[0].body)
        else:
            for head, body in rules:
                parts = [self._literal(part) for part in body]
                self._lines.append(f"{self._atom(head)} <= {' & '.join(parts)}")
        pyDatalog.clear()
        pyDatalog.load("\n".join(self._lines))
        heads = {rule.head.name: rule.head._replace(args=("_",) * len(rule.head.args)) for rule in rules}
        found = {name: pyDatalog.ask(self._atom(head)) for name, head in heads.items()}
        return {name: set(answer.answers) if answer else set() for name, answer in found.items()}
