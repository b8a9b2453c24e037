"""Random functions of LLVM IR that always end, and a way to run them."""

import random
import re

import llvm
import opt

VARIABLES = 4
INPUTS = 24
FUEL = 60


def graph(rng):
    """Each block's successors. Edges go anywhere, so there are nested, irreducible and endless cycles."""
    size, backwards = rng.randint(2, 22), rng.choice([0, 0.1, 0.3, 0.6])

    def target_named(block):
        if block == size - 1 or (block and rng.random() < backwards):
            return rng.randint(1, max(1, block))
        return min(size - 1, block + 1 + int(rng.expovariate(rng.choice([0.3, 1.5]))))

    counts = [rng.choices([0, 1, 2, 3, 7], [block and 1, 3, 10, 1, 1])[0] for block in range(size)]
    counts[-1] *= rng.random() < 0.1
    return [[target_named(block) for _ in range(count)] for block, count in enumerate(counts)]


def function(name, rng):
    """Its variables are in memory, until mem2reg makes values and PHIs of them. Each block leaves a trace."""
    lines, values = [f"define i32 @{name}(i32 %input) {{"], iter(range(1 << 20))

    def emit(text):
        lines.append(f"  {(value := f'%v{next(values)}')} = {text}")
        return value

    def load():
        return emit(f"load i32, ptr %slot{rng.randrange(VARIABLES)}")

    for block, targets in enumerate(graph(rng)):
        lines.append(f"b{block}:")
        lines += ["  %flag = alloca i1", "  store i1 true, ptr %flag"] * (not block)
        for slot in range(VARIABLES) if not block else ():
            lines += [f"  %slot{slot} = alloca i32", f"  store i32 {rng.choice(['%input', slot])}, ptr %slot{slot}"]
        choice = emit(f"call i32 @visit(i32 {block}, i32 {load()})")
        for _ in range(rng.randrange(3)):
            mixed = emit(f"{rng.choice(['add', 'xor', 'mul'])} i32 {load()}, {rng.choice([choice, load()])}")
            lines.append(
                f"  store i32 {rng.choice([mixed, mixed, load(), block])}, ptr %slot{rng.randrange(VARIABLES)}"
            )
        labels = [f"label %b{target}" for target in targets]
        if len(labels) == 2 and rng.random() < 0.9:
            bits = emit(f"and i32 {rng.choice([choice, choice, choice, load()])}, 7")
            condition = rng.choice(
                [f"icmp {p} i32 {bits}, 3" for p in ("ult", "sgt", "ne")] + [f"trunc i32 {bits} to i1"]
            )
            condition = emit(condition)
            if rng.random() < 0.2:
                lines.append(f"  store i32 {emit(f'zext i1 {condition} to i32')}, ptr %slot0")
            if rng.random() < 0.3:  # Then the condition may come from far away.
                lines.append(f"  store i1 {condition}, ptr %flag")
            if rng.random() < 0.2:
                condition = emit("load i1, ptr %flag")
            lines.append(f"  br i1 {condition}, {', '.join(labels)}")
        elif len(labels) > 1:
            narrow = emit(f"trunc i32 {choice} to i3")
            cases = zip(rng.sample(range(8), len(labels) - 1), labels[1:], strict=True)
            lines.append(f"  switch i3 {narrow}, {labels[0]} [{' '.join(f'i3 {n}, {label}' for n, label in cases)}]")
        elif labels:
            lines.append(f"  br {labels[0]}")
        elif rng.random() < 0.2:
            lines += ["  call void @stop()", "  unreachable"]
        else:
            lines.append(f"  ret i32 {load()}")
    return "\n".join([*lines, "}"])


# Out of fuel, a function is left by longjmp, so that it needs no exit of its own.
RUNTIME = f"""
@trace = global i32 0
@fuel = global i32 0
@buffer = global [64 x i64] zeroinitializer, align 16
@format = constant [14 x i8] c"%d %d: %d %d\\0A\\00"
declare i32 @printf(ptr, ...)
declare i32 @_setjmp(ptr) returns_twice
declare void @_longjmp(ptr, i32) noreturn

define void @stop() {{
  call void @_longjmp(ptr @buffer, i32 1)
  unreachable
}}

define i32 @visit(i32 %block, i32 %seen) {{
  %fuel = atomicrmw sub ptr @fuel, i32 1 monotonic
  %empty = icmp eq i32 %fuel, 0
  br i1 %empty, label %stop, label %go
stop:
  call void @stop()
  br label %go
go:
  %old = load i32, ptr @trace
  %a = xor i32 %old, %block
  %b = mul i32 %a, 1664525
  %c = add i32 %b, %seen
  %d = mul i32 %c, 22695477
  %new = add i32 %d, 1013904223
  store i32 %new, ptr @trace
  %choice = lshr i32 %new, 20
  ret i32 %choice
}}

define i32 @attempt(ptr %function, i32 %input) noinline optnone {{
  %jumped = call i32 @_setjmp(ptr @buffer)
  %first = icmp eq i32 %jumped, 0
  br i1 %first, label %run, label %out
run:
  %result = call i32 %function(i32 %input)
  br label %out
out:
  %either = phi i32 [ %result, %run ], [ -1, %0 ]
  ret i32 %either
}}

define void @try(ptr %function, i32 %number) {{
entry:
  br label %loop
loop:
  %input = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %input, ptr @trace
  store i32 {FUEL}, ptr @fuel
  %result = call i32 @attempt(ptr %function, i32 %input)
  %trace = load i32, ptr @trace
  call i32 (ptr, ...) @printf(ptr @format, i32 %number, i32 %input, i32 %result, i32 %trace)
  %next = add i32 %input, 1
  %done = icmp eq i32 %next, {INPUTS}
  br i1 %done, label %end, label %loop
end:
  ret void
}}
"""

DECLARATIONS = "declare i32 @visit(i32, i32)\ndeclare void @stop()\n"


def in_memory(seeds):
    """A function for each seed. Every other one has numbers for names."""
    texts = [function(f"f{seed}", random.Random(seed)) for seed in seeds]
    texts[::2] = [_without_names(text) for text in texts[::2]]
    return "\n".join([DECLARATIONS, *texts])


def module(seeds):
    return opt.run(in_memory(seeds), "mem2reg")


def for_amdgpu(seeds):
    """The same, where only the calls in every fifth block are sources of divergence."""

    def call(found):
        return f"@visit(i32 {found[1]}, i32 0){' nodivergencesource' * bool(int(found[1]) % 5 - 2)}"

    text = re.sub(r"@visit\(i32 (\d+), i32 \S+\)", call, in_memory(seeds)).replace(
        "i32 %input) {", "i32 inreg %input) {"
    )
    return opt.run(opt.run(text, "mem2reg"), "verify", opt.AMDGPU, "-mcpu=gfx900")


def _without_names(text):
    defined = re.findall(r"^\s*%?(b\d+|v\d+|slot\d+)(?::| =)", text, re.MULTILINE)
    numbers = {name: str(number) for number, name in enumerate(defined)}
    return re.sub(r"\b(?:b\d+|v\d+|slot\d+)\b", lambda name: numbers[name[0]], text)


def results(text, seeds):
    """For each function and input, what it returns, and a hash of the blocks that it ran and of values seen there."""
    calls = "".join(f"  call void @try(ptr @f{seed}, i32 {seed})\n" for seed in seeds)
    program = (
        re.sub(r"declare .*@(visit|stop)\(.*", "", text) + f"{RUNTIME}define i32 @main() {{\n{calls}  ret i32 0\n}}"
    )
    lines = llvm.tool("lli-22", "-O0", text=program).stdout.splitlines()
    assert len(lines) == len(seeds) * INPUTS
    return lines
