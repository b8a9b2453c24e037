"""Lists the opcodes of LLVM IR, with their properties, operand counts, flags and predicates.

For MIR such facts come from a target's table, and this module takes its place for LLVM IR. A property has the name that
it has in MIR, such as "may_load" or "terminator", so that one rule can ask about either form. The parser also uses
these lists, to recognise an opcode and to know which syntax follows it.
"""

from ..target import Opcode

_WITH = {
    "binary": "add sub mul udiv sdiv urem srem shl lshr ashr and or xor fadd fsub fmul fdiv frem",
    "commutable": "add mul and or xor fadd fmul",
    "compare": "icmp fcmp",
    "cast": "trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint ptrtoaddr inttoptr bitcast"
    " addrspacecast",
    "terminator barrier": "ret br switch indirectbr invoke callbr resume catchswitch catchret cleanupret unreachable",
    "branch": "br switch indirectbr callbr",
    "conditional_branch": "switch",
    "indirect_branch": "indirectbr",
    "return": "ret",
    "call": "call invoke callbr",
    "may_load": "load cmpxchg atomicrmw va_arg fence catchpad catchret",
    "may_store": "store cmpxchg atomicrmw va_arg fence catchpad catchret",
    "may_throw": "resume",
    "side_effects": "fence resume",
    "pad": "landingpad catchpad cleanuppad catchswitch",
    "phi": "phi",
    "debug meta": "#dbg_value #dbg_declare #dbg_declare_value #dbg_assign #dbg_label",
    "": "fneg freeze select alloca getelementptr extractelement insertelement shufflevector extractvalue insertvalue"
    " bitextract bitinsert",
}

PROPERTIES: dict[str, frozenset[str]] = {}
for _properties, _names in _WITH.items():
    for _name in _names.split():
        PROPERTIES[_name] = PROPERTIES.get(_name, frozenset()).union(_properties.split())

OPCODES = {name: Opcode(0, 0, properties, (), (), ()) for name, properties in PROPERTIES.items()}

TAIL_MARKERS = ("tail", "musttail", "notail")

WITHOUT_RESULT = {"store", "fence", *_WITH["terminator barrier"].split(), *_WITH["debug meta"].split()}
WITHOUT_RESULT -= {"invoke", "callbr", "catchswitch"}

_SOURCES = {
    (0, 1): "ret alloca",
    (1,): f"{_WITH['cast']} fneg freeze load va_arg resume",
    (2,): f"{_WITH['binary']} icmp fcmp store atomicrmw extractelement bitextract",
    (3,): "select cmpxchg insertelement shufflevector bitinsert",
    (1, 3): "br",
}
SOURCES = {name: counts for counts, names in _SOURCES.items() for name in names.split()}
"""How many operands an opcode may have after its result, where that is fixed."""

_FAST_MATH = "fast nnan ninf nsz arcp contract afn reassoc"
_TAKERS = {
    "nuw": "add sub mul shl trunc getelementptr",
    "nsw": "add sub mul shl trunc",
    "nusw inbounds": "getelementptr",
    "exact": "udiv sdiv lshr ashr",
    "disjoint": "or",
    "nneg": "zext uitofp",
    "samesign": "icmp",
    "volatile": "load store cmpxchg atomicrmw",
    "atomic": "load store",
    "weak": "cmpxchg",
    "inalloca swifterror": "alloca",
    _FAST_MATH: "fadd fsub fmul fdiv frem fneg fcmp fptrunc fpext uitofp sitofp phi select call",
}
FLAGS = {flag: opcodes.split() for flags, opcodes in _TAKERS.items() for flag in flags.split()}
"""The opcodes that may have each flag."""

_PREDICATES = {
    "icmp": "eq ne ugt uge ult ule sgt sge slt sle",
    "fcmp": "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true",
    "atomicrmw": "xchg add sub and nand or xor max min umax umin fadd fsub fmax fmin fmaximum fminimum uinc_wrap"
    " udec_wrap usub_cond usub_sat",
}
PREDICATES = {opcode: names.split() for opcode, names in _PREDICATES.items()}
