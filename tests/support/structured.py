"""Random functions of MIR with structured control flow, to run before and after a pass."""

import itertools


class Structured:
    """A random function in SSA form, with divergent and uniform ifs and loops, and a value that flows through all."""

    _EFFECTS = "implicit-def dead $exec, implicit-def dead $scc, implicit $exec"

    def __init__(self, rng, lanes):
        self.rng, self.mask, self.lanes = rng, f"sreg_{lanes}", lanes
        self.blocks, self.numbers = {}, itertools.count()
        self.start(self.label())
        self.emit("liveins: $vgpr0")
        self.value = self.define("vgpr_32", "COPY $vgpr0")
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
        """The value is observed, and takes a step that depends on where that is."""
        self.emit(f"S_NOP 0, implicit {self.value}")
        self.value = self.define("vgpr_32", f"V_ADD_U32_e32 {next(self.numbers)}, {self.value}, implicit $exec")

    def lane_test(self):
        """The validator has no model of this compare, so it gives lanes by chance."""
        self.work()
        return self.define(self.mask, f"V_CMP_CLASS_F32_e64 0, {self.value}, {next(self.numbers) % 64}, implicit $exec")

    def uniform_branch(self, taken, otherwise):
        lanes = self.lane_test()
        parity = self.define("sreg_32", f"S_BCNT1_I32_B{self.lanes} {lanes}, implicit-def dead $scc")
        compare = f"S_BITCMP1_B32 {parity}, 0, implicit-def $scc"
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
