"""Seeded inputs for what the corpus lacks: terminator patterns, index regions, MFMAs, kills and odd CFGs."""

import itertools
import re

from helpers import function


def module(make, rng, count, *args):
    return "".join(function(make(rng, *args), f"f{n}") for n in range(count))


def wave(lanes):
    """The exec register, vcc, and a function that names the nth scalar lane mask."""
    if lanes == 32:
        return "$exec_lo", "$vcc_lo", lambda n: f"$sgpr{2 * n}"
    return "$exec", "$vcc", lambda n: f"$sgpr{2 * n}_sgpr{2 * n + 1}"


def any_cfg(rng):
    """Any edges at all, so there are irreducible and endless cycles, several exits and unreachable blocks."""
    size, lines = rng.randint(2, 12), []
    for block in range(size):
        targets = rng.sample(range(1, size), min(size - 1, rng.choice([0, 1, 1, 1, 2, 2, 2])))
        lines += [f"bb.{block}:", *(f"  S_CBRANCH_SCC0 %bb.{to}, implicit undef $scc" for to in targets[1:])]
        lines.append(f"  S_BRANCH %bb.{targets[0]}" if targets else "  S_ENDPGM 0")
    return "\n".join(lines)


def has_long_trap(body):
    """Whether one of those graphs has a cycle of several blocks that cannot be left."""
    reach = {n: set(map(int, re.findall(r"%bb\.(\d+)", text))) for n, text in enumerate(body.split("\nbb."))}
    for middle, start in itertools.product(reach, reach):
        reach[start] |= reach[middle] if middle in reach[start] else set()
    return any(len(found) > 1 and all(start in reach[other] for other in found) for start, found in reach.items())


def vcc_branch(rng, lanes):
    exec, vcc, mask = wave(lanes)
    noise = ["S_NOP 0", "S_NOP 0", "DBG_VALUE", f"{mask(3)} = S_MOV_B{lanes} {mask(1)}", "$sgpr2 = S_MOV_B32 7"]
    noise += [f"{mask(4)} = S_MOV_B{lanes} {vcc}", f"{exec} = S_MOV_B{lanes} {mask(5)}", "$vcc_hi = S_MOV_B32 0"]
    compare = rng.random() < 0.2
    constant = rng.choice([0, -1, 0, -1, 1])
    source = (
        "V_CMP_EQ_U32_e32 0, $vgpr0, implicit-def $vcc, implicit $exec"
        if compare
        else f"{mask(1)} = S_MOV_B{lanes} {constant}"
    )
    other = vcc if compare else rng.choice([mask(1), f"killed {mask(1)}", str(constant)])
    operands = f"{exec}, {other}" if rng.random() < 0.7 or "$" not in other else f"{other}, {exec}"
    scc = "dead " if compare or rng.random() < 0.8 else ""
    lines = [source, *rng.choices(noise, k=rng.choice([0, 0, 1, 3]))]
    lines += [f"{vcc} = S_{rng.choice(['AND', 'AND', 'ANDN2'])}_B{lanes} {operands}, implicit-def {scc}$scc"]
    lines += rng.choices(noise, k=rng.choice([0, 0, 1, 3, 4]))
    taken, other_way = rng.sample([0, 2, 3], 2)
    lines += [f"S_CBRANCH_VCC{rng.choice(['Z', 'NZ'])} %bb.{taken}, implicit {rng.choice(['killed ', ''])}$vcc"]
    lines += rng.choice([[], [f"S_BRANCH %bb.{other_way}"]])
    return "\n  ".join(["bb.0:", *lines]) + "\nbb.1:\n  S_NOP 1\nbb.2:\n  S_NOP 2\nbb.3:\n  S_ENDPGM 0"


_MOVE = "$vgpr0 = V_MOV_B32_e32 0, implicit $exec"
_CHEAP = [
    _MOVE,
    _MOVE,
    "$sgpr0 = S_MOV_B32 0",
    "DBG_VALUE",
    "$vgpr1 = IMPLICIT_DEF",
    "$vgpr1 = COPY $vgpr0",
    "$sgpr1 = COPY $sgpr0",
]
_COSTLY = [
    "S_WAITCNT 0",
    "S_SENDMSG 1, implicit $exec, implicit $m0",
    "$sgpr0 = V_READFIRSTLANE_B32 $vgpr0, implicit $exec",
]
_COSTLY += [
    "$sgpr0 = S_LOAD_DWORD_IMM $sgpr4_sgpr5, 0, 0",
    "$vgpr0 = GLOBAL_LOAD_DWORD $vgpr2_vgpr3, 0, 0, implicit $exec",
]
_COSTLY += ['INLINEASM &"; x", 1', f"BUNDLE implicit-def $vgpr0, implicit $exec {{\n    {_MOVE}\n    {_MOVE}\n  }}"]
_WIDE = ["_".join(f"vgpr{n}" for n in range(start, start + 16)) for start in (0, 16)]
_COSTLY += [f"${_WIDE[0]} = COPY ${_WIDE[1]}"]


def skip(rng, instructions=_CHEAP * 6 + _COSTLY, longest=6):
    def region():
        return "".join(f"\n  {line}" for line in rng.choices(instructions, k=rng.randint(0, longest)))

    enter = rng.choice([0, 1 << 29, 1 << 30, 1 << 30, 3 << 29, 31 << 26, 1 << 31])
    return (
        f"bb.0:\n  successors: %bb.1({enter:#x}), %bb.4({(1 << 31) - enter:#x})\n  S_CBRANCH_EXECZ %bb.4, implicit $exec"
        + rng.choice(["", "\n  S_BRANCH %bb.1"])
        + f"\nbb.1:{region()}"
        + rng.choice(
            ["", "", "", "\n  S_BRANCH %bb.2", "\n  S_BRANCH %bb.3", "\n  S_CBRANCH_SCC0 %bb.3, implicit $scc"]
        )
        + f"\nbb.2:{region()}\nbb.3:\nbb.4:\n  S_ENDPGM 0"
    )


def index_regions(rng):
    def on():
        index, mode = rng.choice(["$sgpr2"] * 5 + ["$sgpr3", "1"]), rng.choice([1] * 7 + [8])
        return f"S_SET_GPR_IDX_ON {index}, {mode}, implicit-def $m0, implicit-def $mode, implicit $m0, implicit $mode"

    off = "S_SET_GPR_IDX_OFF implicit-def $mode, implicit $mode"
    read = "$vgpr16 = V_MOV_B32_indirect_read $vgpr0, implicit $exec, implicit $m0, implicit $vgpr0_vgpr1_vgpr2_vgpr3"
    between = ["S_NOP 0"] * 12 + ["$sgpr2 = S_MOV_B32 0", "$m0 = S_MOV_B32 0", "$sgpr9 = S_MOV_B32 0", _MOVE, read]
    lines = []
    for _ in range(rng.randint(2, 4)):
        opening, closing = rng.choice([("", ""), ("", ""), ("BUNDLE implicit-def $m0, implicit-def $mode {", "}")])
        lines += [opening, on(), read, *rng.choices(between, k=rng.choice([0, 0, 1])), off, closing]
        lines += rng.choice([rng.choices(between, k=rng.randint(0, 2)), ["S_NOP 0"] * rng.randint(15, 18)])
    return "\n  ".join(["bb.0:", *filter(None, lines), "S_ENDPGM 0"])


def mfma_shadow(rng):
    def registers(start, count):
        return "$" + "_".join(f"vgpr{n}" for n in range(start, start + count))

    def packed():
        name = rng.choice(["ADD", "MUL", "FMA"])
        pairs = [registers(start, 2) for start in rng.sample([40, 42, 44, 46, 48] * 1 + [0] * (rng.random() < 0.1), 4)]
        sources = [
            rng.choice([pair, pair, f"killed {pair}", f"renamable {pair}", "0"])
            for pair in pairs[: 2 + (name == "FMA")]
        ]
        operands = ", ".join(f"{rng.choice([8, 8, rng.randrange(16)])}, {source}" for source in sources)
        result, flags = rng.choice([pairs[3], pairs[3], pairs[0]]), rng.choice(["", "nofpexcept ", "nnan contract "])
        return f"{result} = {flags}V_PK_{name}_F32 {operands}, {rng.randint(0, 1)}, 0, 0, 0, 0, implicit $mode, implicit $exec"

    def mfma():
        shape, size = rng.choice([("4X4X4F16", 4), ("16X16X16F16", 4), ("32X32X8F16", 16), ("32X32X4F16", 32)])
        inputs = f"{registers(60, 2)}, {registers(62, 2)}, {registers(0, size)}"
        return f"{registers(0, size)} = V_MFMA_F32_{shape}_vgprcd_e64 {inputs}, 0, 0, 0, implicit $mode, implicit $exec"

    others = [
        "S_NOP 0",
        "DBG_VALUE",
        "$vgpr50 = V_MOV_B32_e32 0, implicit $exec",
        "$vgpr50 = COPY $vgpr51",
        "$sgpr0 = COPY $sgpr1",
    ]
    others += [
        "$vgpr50 = V_EXP_F32_e32 $vgpr51, implicit $mode, implicit $exec",
        "$vgpr50 = V_MOV_B32_e32 $vgpr1, implicit $exec",
    ]
    makers = [packed] * 6 + [lambda: rng.choice(others)] * 3 + [mfma]
    return "\n  ".join(["bb.0:", mfma(), *(rng.choice(makers)() for _ in range(rng.randint(1, 9))), "S_ENDPGM 0"])


class _Shader:
    """LLVM IR with nested divergent and uniform ifs and loops, kills, demotes and indexed vectors."""

    def __init__(self, rng, kills):
        self.rng, self.kills, self.lines, self.numbers = rng, kills, [], itertools.count()

    def condition(self):
        n, source = next(self.numbers), self.rng.choice(["%lane", "%lane", "%lane", "%uniform"])
        self.lines += [f"%m{n} = and i32 {source}, {1 << self.rng.randrange(12)}", f"%c{n} = icmp eq i32 %m{n}, 0"]
        return f"%c{n}"

    def statements(self, depth):
        for _ in range(self.rng.randint(1, 2)):
            n, kind = (
                next(self.numbers),
                self.rng.choice(["store", "kill", *["if", "if", "else", "loop"] * (depth > 0)]),
            )
            if kind == "kill" and self.kills:
                intrinsic = self.rng.choice(["kill", "kill", "wqm.demote"])
                self.lines.append(f"call void @llvm.amdgcn.{intrinsic}(i1 {self.condition()})")
            elif kind in ("store", "kill"):
                self.lines.append(f"store volatile i32 {n}, ptr addrspace(1) %out")
            elif kind == "loop":
                self.lines += [f"br label %head{n}", f"head{n}:"]
                self.statements(depth - 1)
                self.lines += [
                    f"%v{n} = load volatile i32, ptr addrspace(1) %out",
                    f"%go{n} = icmp ult i32 %v{n}, %lane",
                ]
                self.lines += [f"br i1 %go{n}, label %head{n}, label %end{n}", f"end{n}:"]
            else:
                self.lines += [
                    f"br i1 {self.condition()}, label %then{n}, label %{'else' if kind == 'else' else 'end'}{n}"
                ]
                for label in ["then", "else"][: 1 + (kind == "else")]:
                    self.lines.append(f"{label}{n}:")
                    self.statements(depth - 1)
                    self.lines.append(f"br label %end{n}")
                self.lines.append(f"end{n}:")


def shaders(rng, count, kills=True):
    text = ""
    for number in range(count):
        shader = _Shader(rng, kills)
        shader.statements(3)
        result, value = rng.choice([("void", ""), ("float", " 1.0")])
        exports = rng.choice(["", '"amdgpu-color-export"="0"', '"amdgpu-color-export"="0" "amdgpu-depth-export"="1"'])
        parameters = "i32 inreg %uniform, i32 %lane, ptr addrspace(1) %out"
        body = "\n".join([*shader.lines, f"ret {result}{value}"])
        text += (
            f'define amdgpu_ps {result} @f{number}({parameters}) "InitialPSInputAddr"="63" {exports} {{\n{body}\n}}\n'
        )
    return 'target triple = "amdgcn--amdpal"\n' + text


def mask_chains(rng, lanes):
    """Mask arithmetic around the pseudos that lower to more of it."""
    exec, _, mask = wave(lanes)
    lines, names = [f"%{n}:sreg_{lanes} = COPY {mask(n)}" for n in range(3)], [f"%{n}" for n in range(3)]
    effects = "implicit-def dead $exec, implicit-def dead $scc, implicit $exec"
    lines += rng.choice([[], [f"SI_END_CF %0, {effects}"], [f"SI_END_CF %50, {effects}", f"SI_END_CF %51, {effects}"]])
    for n in range(3, rng.randint(4, 9)):
        first, second = rng.sample([*names, *names[-2:], exec], 2)
        if first != second:
            operation = f"S_{rng.choice(['AND', 'AND', 'OR'])}_B{lanes} {first}, {second}, implicit-def dead $scc"
            breaking = f"SI_IF_BREAK {names[-1]}, {names[0]}, implicit-def dead $scc"
            lines.append(f"%{n}:sreg_{lanes} = {rng.choice([operation] * 4 + [f'COPY {first}', breaking])}")
            names.append(f"%{n}")
    lines += [f"%20:sreg_{lanes} = SI_IF {names[-1]}, %bb.3, {effects}", "S_BRANCH %bb.2"]
    start = f"bb.0:\n  %50:sreg_{lanes} = COPY {exec}\n  %51:sreg_{lanes} = COPY {exec}\nbb.1:"
    return (
        "\n  ".join([start, *lines])
        + f"\nbb.2:\n  S_NOP 0, implicit $vgpr0\nbb.3:\n  SI_END_CF %20, {effects}\n  S_ENDPGM 0"
    )
