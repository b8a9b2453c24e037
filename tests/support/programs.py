"""Random functions of LLVM IR that compute one number, and what lli says that number is."""

import re
import struct

import llvm

INTEGERS = ["i1", "i8", "i16", "i32", "i64"]
EVERYTHING = [
    *INTEGERS,
    "i3",
    "i37",
    "i128",
    "<2 x i32>",
    "<4 x i8>",
    "<3 x i16>",
    "half",
    "float",
    "double",
    "<2 x float>",
]

_FLOATS = {"half": 16, "float": 32, "double": 64}
_PLAIN = ["add", "sub", "mul", "and", "or", "xor"]
_FLAGS = {
    "add": ["nsw", "nuw"],
    "sub": ["nsw", "nuw"],
    "mul": ["nsw", "nuw"],
    "shl": ["nsw", "nuw"],
    "or": ["disjoint"],
}
_FLAGS |= {opcode: ["exact"] for opcode in ("lshr", "ashr", "udiv", "sdiv")}
_TWO = ["smin", "smax", "umin", "umax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"]
_ICMP = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"]
_FCMP = ["oeq", "one", "olt", "ole", "ogt", "oge", "ord", "uno", "ueq", "une", "ult", "ule", "ugt", "uge"]


def _split(type):
    vector = re.fullmatch(r"<(\d+) x (\w+)>", type)
    return (int(vector[1]), vector[2]) if vector else (0, type)


def _bits(scalar):
    return _FLOATS.get(scalar) or int(scalar[1:])


def _like(type, scalar):
    count, _ = _split(type)
    return f"<{count} x {scalar}>" if count else scalar


class Program:
    """Every value goes into the result. Without `flags`, none is poison, and no NaN's bits are looked at."""

    def __init__(self, rng, types, parameters=(), flags=False, memory=True, length=12):
        self.rng, self.types, self.flags, self.lines = rng, types, flags, []
        self.values = {type: [] for type in types}
        for number, type in enumerate(parameters):
            self.values[type].append(f"%p{number}")
        self.sum = "0"
        for _ in range(length):
            type = rng.choice(types)
            makers = [self.floating] if _split(type)[1] in _FLOATS else [self.arithmetic] * 2 + [self.intrinsic]
            makers = makers * 2 + [self.select, self.convert] + [self.through_memory, self.aggregate] * memory
            value = rng.choice(makers)(type)
            self.values[type].append(value)
            if not flags or rng.random() < 0.2:
                self.mix(type, value)
        self.mix(type, value)
        self.body = "\n".join([*self.lines, f"  ret i64 {self.sum}"])

    def emit(self, text):
        self.lines.append(f"  %v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def constant(self, type):
        count, scalar = _split(type)
        if count:
            return f"<{', '.join(f'{scalar} {self.constant(scalar)}' for _ in range(count))}>"
        if scalar in _FLOATS:
            value = self.rng.choice([0.0, -0.0, 1.0, 2.5, -3.5, float("inf"), 60000.0, *[self.rng.uniform(-9, 9)] * 5])
            format = {"half": "e", "float": "f", "double": "d"}[scalar]
            return f"0x{struct.pack('>d', *struct.unpack(format, struct.pack(format, value))).hex()}"
        top = 1 << _bits(scalar) - 1
        return str(
            self.rng.choice([0, 1, -1, top, top - 1, self.rng.randrange(33), *[self.rng.getrandbits(130)] * 3])
            % (2 * top)
        )

    def pick(self, type):
        known = self.values.get(type)
        return self.rng.choice(known[-5:]) if known and self.rng.random() < 0.75 else self.constant(type)

    def splat(self, type, number):
        count, scalar = _split(type)
        return f"splat ({scalar} {number})" if count else number

    def call(self, name, type, *arguments):
        return self.emit(f"call {type} @llvm.{name}({', '.join(arguments)})")

    def arithmetic(self, type):
        bits, first, second = _bits(_split(type)[1]), self.pick(type), self.pick(type)
        opcode = self.rng.choice(
            _PLAIN
            + ["shl", "lshr", "ashr", "udiv", "urem", "sdiv", "srem"][: 7 if "i128" in self.types else 3] * (bits > 2)
        )
        if opcode in ("shl", "lshr", "ashr"):
            second = self.emit(f"and {type} {second}, {self.splat(type, (1 << bits.bit_length() - 1) - 1)}")
        elif opcode not in _PLAIN:
            second = self.emit(f"or {type} {second}, {self.splat(type, 1)}")
            second = self.emit(f"and {type} {second}, {self.splat(type, -3)}")  # Neither 0 nor -1
        flags = [flag for flag in _FLAGS.get(opcode, ()) if self.flags and self.rng.random() < 0.3]
        return self.emit(f"{opcode} {' '.join(flags)} {type} {first}, {second}")

    def intrinsic(self, type):
        name = self.rng.choice([*_TWO, "ctpop", "bitreverse", "abs", "ctlz", "cttz", "fshl", "fshr", "overflow"])
        first, second, third = (f"{type} {self.pick(type)}" for _ in range(3))
        if name == "overflow":
            pair = f"{{{type}, {_like(type, 'i1')}}}"
            both = self.call(
                f"{self.rng.choice('su')}{self.rng.choice(['add', 'sub', 'mul'])}.with.overflow", pair, first, second
            )
            return self.emit(
                f"select {_like(type, 'i1')} {self.emit(f'extractvalue {pair} {both}, 1')}, {third}, {type} {self.emit(f'extractvalue {pair} {both}, 0')}"
            )
        others = (
            [second]
            if name in _TWO
            else [second, third]
            if name[0] == "f"
            else ["i1 false"] * (name in ("abs", "ctlz", "cttz"))
        )
        return self.call(name, type, first, *others)

    def floating(self, type):
        name = self.rng.choice(
            ["fadd", "fsub", "fmul", "fdiv", "frem", "fabs", "sqrt", "floor", "ceil", "round", "rint", "fma", "minimum"]
        )
        if name in ("fadd", "fsub", "fmul", "fdiv", "frem"):
            return self.emit(f"{name} {type} {self.pick(type)}, {self.pick(type)}")
        count = {"fma": 3, "minimum": 2}.get(name, 1)
        return self.call(name, type, *(f"{type} {self.pick(type)}" for _ in range(count)))

    def select(self, type):
        compared = type if _split(type)[0] else self.rng.choice([each for each in self.types if not _split(each)[0]])
        test = f"fcmp {self.rng.choice(_FCMP)}" if _split(compared)[1] in _FLOATS else f"icmp {self.rng.choice(_ICMP)}"
        condition = self.emit(f"{test} {compared} {self.pick(compared)}, {self.pick(compared)}")
        return self.emit(
            f"select {_like(compared, 'i1')} {condition}, {type} {self.pick(type)}, {type} {self.pick(type)}"
        )

    def convert(self, type):
        count, scalar = _split(type)
        if count:
            mask = ", ".join(f"i32 {self.rng.randrange(2 * count)}" for _ in range(count))
            other = self.emit(
                f"insertelement {type} {self.pick(type)}, {scalar} {self.pick(scalar)}, i32 {self.rng.randrange(count)}"
            )
            return self.emit(f"shufflevector {type} {self.pick(type)}, {type} {other}, <{count} x i32> <{mask}>")
        sources = [
            each
            for each in self.types
            if each != type and not _split(each)[0] and (each in _FLOATS) <= (type in _FLOATS)
        ]
        source = self.rng.choice(sources)
        if type in _FLOATS:
            opcode = (
                self.rng.choice(["sitofp", "uitofp"])
                if source not in _FLOATS
                else "fpext"
                if _bits(source) < _bits(type)
                else "fptrunc"
            )
        else:
            opcode = "trunc" if _bits(source) > _bits(type) else self.rng.choice(["sext", "zext"])
        return self.emit(f"{opcode} {source} {self.pick(source)} to {type}")

    def through_memory(self, type):
        """A value is stored in a field, partly overwritten, copied, and loaded again."""
        record = f"{{i8, [2 x {type}], i16}}"
        first, second = self.emit(f"alloca {record}"), self.emit(f"alloca {record}")
        field = self.emit(f"getelementptr inbounds {record}, ptr {first}, i32 0, i32 1, i8 1")
        size = self.emit(f"ptrtoint ptr {self.emit(f'getelementptr {record}, ptr null, i32 1')} to i64")
        self.mix("i64", size)
        self.lines.append(f"  call void @llvm.memset(ptr {first}, i8 {self.pick('i8')}, i64 {size}, i1 false)")
        self.lines.append(f"  store {type} {self.pick(type)}, ptr {field}")
        if _bits(_split(type)[1]) % 8 == 0 and _split(type)[1] not in _FLOATS:
            self.lines.append(f"  store i8 {self.pick('i8')}, ptr {field}")
        self.lines.append(f"  call void @llvm.memcpy(ptr {second}, ptr {first}, i64 {size}, i1 false)")
        return self.emit(f"load {type}, ptr {self.emit(f'getelementptr {record}, ptr {second}, i64 0, i32 1, i32 1')}")

    def aggregate(self, type):
        record = f"{{i8, [2 x {type}]}}"
        filled = self.emit(
            f"insertvalue {record} zeroinitializer, {type} {self.pick(type)}, 1, {self.rng.randrange(2)}"
        )
        return self.emit(f"extractvalue {record} {filled}, 1, {self.rng.randrange(2)}")

    def mix(self, type, value):
        count, scalar = _split(type)
        for index in range(count):
            self.mix(scalar, self.emit(f"extractelement {type} {value}, i32 {index}"))
        if count:
            return
        if type in _FLOATS:
            is_nan, integer = self.emit(f"fcmp uno {type} {value}, 0.0"), f"i{_bits(type)}"
            type, value = (
                integer,
                self.emit(
                    f"select i1 {is_nan}, {integer} 1, {integer} {self.emit(f'bitcast {type} {value} to {integer}')}"
                ),
            )
        if _bits(type) > 64:
            self.mix("i64", self.emit(f"trunc {type} {self.emit(f'lshr {type} {value}, 64')} to i64"))
        if _bits(type) != 64:
            value = self.emit(f"{'zext' if _bits(type) < 64 else 'trunc'} {type} {value} to i64")
        shifted = self.emit(f"shl i64 {self.sum}, 5")
        self.sum = self.emit(f"add i64 {self.emit(f'add i64 {shifted}, {self.sum}')}, {value}")


def results_under_lli(definitions, calls):
    """What each call, such as `@f(i32 1)`, gives."""
    lines = (
        f"  %r{n} = call i64 {call}\n  call i32 (ptr, ...) @printf(ptr @format, i64 %r{n})\n"
        for n, call in enumerate(calls)
    )
    main = f'@format = constant [5 x i8] c"%lu\\0A\\00"\ndeclare i32 @printf(ptr, ...)\ndefine i32 @main() {{\n{"".join(lines)}  ret i32 0\n}}'
    return list(map(int, llvm.tool("lli-22", "-O0", text=f"{definitions}\n{main}").stdout.split()))
