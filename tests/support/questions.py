"""Random programs for the planner: the naive evaluator's, followed by the kinds of rules that it treats specially.

Only the last relations are outputs, so the others may be computed just as far as those ask.
"""

import random

import naive
from naive import Aggregate, Atom, Compare, Rule, Sum


def generate(seed):
    """The program, and its outputs."""
    program, rng = naive.generate(seed), random.Random(f"questions {seed}")
    hub = rng.choice(program.values)
    program.columns["hubs"] = ["number"] * 2
    program.facts["hubs"] = {pair for value in program.values for pair in [(hub, value), (value, hub)]}
    program.facts["hubs"] |= {tuple(rng.choices(program.values, k=2)) for _ in range(6)}
    for number, kind in enumerate(rng.sample([_closure, _equivalence, _triangle, _window, _next, _generation], 3)):
        kind(rng, program, f"s{number}")
    outputs = [f"q{number}" for number in range(4)]
    for name in outputs:
        _question(rng, program, name, [other for other in naive.derived(program) if other not in outputs])
    return program, outputs + [name for name in program.columns if name.endswith("triangle")]


def text(program, outputs, rng):
    hidden = {f".output {name}" for name in naive.derived(program) if name not in outputs}
    lines = [line for line in naive.text(program, rng).split("\n") if line not in hidden]
    equivalences = [name for name in program.columns if name.endswith("eq")]
    for name in equivalences:  # For the naive evaluator, rules with the variables P, Q and R close these.
        lines = [line + " eqrel" * line.startswith(f".decl {name}(") for line in lines]
        lines = [line for line in lines if not line.startswith((f"{name}(P", f"{name}(Q"))]
    return "\n".join(lines)


def _edge(rng, program, *args):
    return Atom(naive.binary(rng, program), args)


def _add(program, name, arity, *rules):
    program.columns[name] = ["number"] * arity
    program.strata.append([Rule(Atom(name, head), tuple(body)) for head, *body in rules])


def _closure(rng, program, name):
    first, second = rng.choice([(name, name), (name, None), (None, name)])
    step = [Atom(own, args) if own else _edge(rng, program, *args) for own, args in [(first, "AB"), (second, "BC")]]
    step = [atom._replace(args=tuple(atom.args)) for atom in step]
    _add(program, name, 2, [("A", "B"), _edge(rng, program, "A", "B")], [("A", "C"), *step])


def _generation(rng, program, name):
    up, down = _edge(rng, program, "A", "C"), _edge(rng, program, "B", "D")
    _add(program, name, 2, [("A", "B"), _edge(rng, program, "A", "B")], [("A", "B"), up, Atom(name, ("C", "D")), down])


def _equivalence(rng, program, prefix):
    name = f"{prefix}eq"
    given = [("A", "B"), _edge(rng, program, "A", "B"), Atom("e0", ("A",)), Compare("<", "A", "B")]
    unified = [("C", "D"), Atom(name, ("A", "B")), Atom("e3", ("A", "C", "E")), Atom("e3", ("B", "D", "E"))]
    symmetric = [("Q", "P"), Atom(name, ("P", "Q"))]
    transitive = [("P", "R"), Atom(name, ("P", "Q")), Atom(name, ("Q", "R"))]
    _add(program, name, 2, given, *[unified] * rng.randint(0, 1), symmetric, transitive)


def _triangle(rng, program, prefix):
    sides = Atom("hubs", ("A", "B")), Atom("hubs", ("B", "C")), _edge(rng, program, "C", "A")
    _add(program, f"{prefix}triangle", 3, [("A", "B", "C"), *sides])


def _window(rng, program, name):
    atoms = _edge(rng, program, "K", "A"), _edge(rng, program, rng.choice("K_"), "B")
    tests = Compare("=", "N", Sum("B", rng.choice([1, 3, 64]))), Compare(rng.choice(["<", "<="]), "A", "N")
    _add(program, name, 2, [("A", "B"), *atoms, *tests, Compare(">", "A", rng.choice(["B", "K", 0]))])


def _next(rng, program, name):
    inner = _edge(rng, program, "K", "V"), Compare(rng.choice(["<", "<=", ">"]), "V", "A")
    best = Aggregate("N", rng.choice(["min", "max"]), "V", inner)
    _add(program, name, 2, [("A", "N"), _edge(rng, program, "K", "A"), best])


def _question(rng, program, name, derived):
    asked = rng.choice([other for other in derived if "Pair" not in program.columns[other]][-4:])
    arity = len(program.columns[asked])
    args = rng.sample([rng.choice(["A", rng.choice(program.values)]), "V", rng.choice("AB")][:arity], arity)
    known = _edge(rng, program, "A", "B")
    if "V" not in args or rng.random() < 0.3:
        atom = Atom(asked, tuple("_" if arg == "V" else arg for arg in args), negated=rng.random() < 0.6)
        _add(program, name, 2, [("A", "B"), known, atom])
    elif rng.random() < 0.4:
        total = Aggregate("N", rng.choice(["count", "sum"]), "V", (Atom(asked, tuple(args)),))
        _add(program, name, 2, [("A", "N"), known, total])
    else:
        _add(program, name, 2, [("A", "V"), known, Atom(asked, tuple(args))])
