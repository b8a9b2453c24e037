"""Runs one wave through the mask, move and branch instructions of MIR, and makes programs to run.

A compare gives pseudo-random results, which depend only on its first operand and on how often that has been asked.
"""

import itertools
import random
import re
from collections import Counter

_LOGIC = {"AND": int.__and__, "OR": int.__or__, "XOR": int.__xor__, "ANDN2": lambda a, b: a & ~b}
_INSTRUCTION = re.compile(r"(?:(?:\w+ )*([$%]\w+)(?::(\w+))? = )?(\w+) ?(.*)")
LANES = 8


class Wave:
    """`trace` has each V_MOV that had lanes: its operand, its lanes, and what they hold of its implicit register."""

    def __init__(self, lines, seed=0, exec=0b10111111):
        self.lines, self.seed, self.asked = lines, seed, Counter()
        self.exec, self.scc, self.masks, self.vectors, self.trace = exec, None, {}, {}, []

    def value(self, operand):
        if operand.startswith("$exec"):
            return self.exec
        if operand[0] == "$":
            return random.Random(f"{self.seed} {operand}").getrandbits(LANES)
        return self.masks[operand] if operand[0] == "%" else int(operand) % (1 << LANES)

    def choose(self, key):
        self.asked[key] += 1
        return random.Random(f"{self.seed} {key} {self.asked[key]}")

    def set_lanes(self, register, values):
        old = self.vectors.get(register, [None] * LANES)
        self.vectors[register] = [values[lane] if self.exec >> lane & 1 else old[lane] for lane in range(LANES)]

    def run(self):
        labels = {f"%{found[0]}": n for n, line in enumerate(self.lines) if (found := re.match(r"bb\.\d+", line))}
        at = 0
        for _ in range(1_000_000):
            line, at = self.lines[at], at + 1
            if line.startswith("S_ENDPGM"):
                return self
            if not re.match(r"bb\.|successors|liveins", line):
                result, kind, opcode, rest = _INSTRUCTION.match(line).groups()
                operands = [part.split()[-1].partition(":")[0] for part in rest.split(",") if part]
                at = labels.get(self.step(result, kind, re.sub(r"_B\d\d|_term", "", opcode), operands), at)
        raise AssertionError("the wave does not end")

    def step(self, result, kind, opcode, operands):
        """Run one instruction, and return where it jumps to."""
        tests = {"S_BRANCH": True, "S_CBRANCH_EXECZ": not self.exec, "S_CBRANCH_EXECNZ": self.exec}
        tests |= {"S_CBRANCH_SCC0": self.scc is False, "S_CBRANCH_SCC1": self.scc}
        if opcode in tests:
            return operands[0] if tests[opcode] else None
        if opcode == "V_MOV_e32":
            seen = self.vectors.get(operands[-1], [0] * LANES)
            active = [seen[lane] for lane in range(LANES) if self.exec >> lane & 1]
            self.trace += [(operands[0], self.exec, active)] * bool(active)
            self.set_lanes(result, [operands[0]] * LANES)
        elif kind == "vgpr_32":
            self.set_lanes(result, self.vectors.get(operands[0], [None] * LANES) if operands else [None] * LANES)
        elif opcode == "S_CMP_EQ_U32":
            self.scc = self.choose(operands[0]).random() < 0.5
        elif opcode == "SI_END_CF":
            self.exec |= self.value(operands[0])
        else:
            value = self.scalar(opcode, operands)
            if result.startswith("$exec"):
                self.exec = value
            elif opcode != "SI_IF":
                self.masks[result] = value
            else:
                self.masks[result], self.exec = self.exec, value
        return None

    def scalar(self, opcode, operands):
        if opcode == "V_CMP_EQ_U32_e64":
            rng = self.choose(operands[0])
            return self.exec & rng.choice([0, -1, rng.getrandbits(LANES), rng.getrandbits(LANES)])
        if opcode == "IMPLICIT_DEF":
            return 0
        first = self.value(operands[0])
        if opcode in ("COPY", "S_MOV"):
            return first
        if opcode == "SI_IF":
            return self.exec & first
        if opcode == "SI_IF_BREAK":
            return self.exec & first | self.value(operands[1])
        if opcode == "S_CSELECT":
            return first if self.scc else self.value(operands[1])
        if opcode == "S_OR_SAVEEXEC":
            old, self.exec = self.exec, self.exec | first
            self.scc = bool(self.exec)
            return old
        value = _LOGIC[opcode[2:]](first, self.value(operands[1]))
        self.scc = bool(value)
        return value


class Structured:
    """A random function in SSA form, with divergent and uniform ifs and loops, and a value that flows through all."""

    _EFFECTS = "implicit-def dead $exec, implicit-def dead $scc, implicit $exec"

    def __init__(self, rng, lanes):
        self.rng, self.mask, self.lanes = rng, f"sreg_{lanes}", lanes
        self.blocks, self.numbers = {}, itertools.count()
        self.start(self.label())
        self.value = self.define("vgpr_32", "V_MOV_B32_e32 0, implicit $exec")
        self.statements(3)
        self.work()
        self.emit("S_ENDPGM 0")

    def text(self):
        return "\n".join(f"{label[1:]}:\n  " + "\n  ".join(lines) for label, lines in self.blocks.items())

    def label(self):
        return f"%bb.{next(self.numbers)}"

    def start(self, label):
        self.block, self.blocks[label] = label, []

    def emit(self, *lines):
        self.blocks[self.block] += lines

    def define(self, kind, code):
        register = f"%{next(self.numbers)}"
        self.emit(f"{register}:{kind} = {code}")
        return register

    def work(self):
        self.value = self.define(
            "vgpr_32", f"V_MOV_B32_e32 {next(self.numbers)}, implicit $exec, implicit {self.value}"
        )

    def lane_test(self):
        return self.define(self.mask, f"V_CMP_EQ_U32_e64 {next(self.numbers) % 64}, {self.value}, implicit $exec")

    def uniform_branch(self, taken, otherwise):
        compare = f"S_CMP_EQ_U32 {next(self.numbers)}, 0, implicit-def $scc"
        self.emit(compare, f"S_CBRANCH_SCC1 {taken}, implicit $scc", f"S_BRANCH {otherwise}")
        return self.value, self.block

    def jump(self, label):
        self.emit(f"S_BRANCH {label}")
        return self.value, self.block

    def join(self, label, inputs):
        self.start(label)
        self.value = self.define("vgpr_32", "PHI " + ", ".join(f"{value}, {block}" for value, block in inputs))

    def statements(self, depth):
        for _ in range(self.rng.randint(1, 2)):
            self.rng.choice([self.branching] * 3 + [self.loop])(depth - 1) if depth else self.work()

    def region(self, depth, join):
        """Code that ends in the join, and what it brings along each edge into it."""
        self.statements(self.rng.randint(0, depth))
        shape, inner = self.rng.choice(["plain", "plain", "uniform if", "self loop", "reads scc"]), self.label()
        if shape == "uniform if":
            early = self.uniform_branch(join, inner)
            self.start(inner)
            self.work()
            return [early, self.jump(join)]
        if shape == "self loop":
            self.jump(inner)
            self.start(inner)
            self.work()
            return [self.uniform_branch(inner, join)]
        return [self.uniform_branch(join, join) if shape == "reads scc" else self.jump(join)]

    def branching(self, depth):
        code = f"SI_IF {self.lane_test()}"
        for _ in range(self.rng.randint(1, 2)):
            inside, join = self.label(), self.label()
            saved = self.define(self.mask, f"{code}, {join}, {self._EFFECTS}")
            skipping = self.jump(inside)
            self.start(inside)
            self.join(join, [skipping, *self.region(depth, join)])
            code = f"SI_ELSE {saved}"
        self.emit(f"SI_END_CF {saved}, {self._EFFECTS}")
        self.work()

    def loop(self, depth):
        header, end, left = self.label(), self.label(), f"%{next(self.numbers)}"
        none, (_, before) = self.define(self.mask, f"S_MOV_B{self.lanes} 0"), self.jump(header)
        self.start(header)
        self.statements(depth)
        broken = self.define(self.mask, f"SI_IF_BREAK {self.lane_test()}, {left}, implicit-def dead $scc")
        self.emit(f"SI_LOOP {broken}, {header}, {self._EFFECTS}")
        self.blocks[header].insert(0, f"{left}:{self.mask} = PHI {none}, {before}, {broken}, {self.jump(end)[1]}")
        self.start(end)
        self.emit(f"SI_END_CF {broken}, {self._EFFECTS}")
