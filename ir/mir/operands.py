"""Parses the text of a MIR operand, such as `killed %1.sub0`, into a `Token` with its kind, flags and other parts.

The operands in files, in rules and in a pass's edits all go through this. Real MIR repeats them endlessly, so each
distinct text is parsed once. `register` and `flagged` put the text of a register operand together again.
"""

import functools
import re
from collections.abc import Collection

from ..errors import Malformed
from ..target import name_code
from ..tokens import Cache, Token, signed
from .mnemonics import delay_value

FLAGS = ("implicit", "def", "internal", "dead", "killed", "undef", "early-clobber", "renamable", "debug-use")
"""In the order that llc prints them. `implicit-def` is the first two."""

_OPERAND = re.compile(
    rf"""((?:(?:implicit-def|{"|".join(FLAGS)})\s+)*)
    (?: target-flags\s*\([^()]*\)\s* (?=%bb\.|-?\d) )?
    (?: (?P<block> %bb\.\d{{1,9}}) (?:\.[-\w$.]*)?
      | (?!%(?:bb|stack|fixed-stack|const|jump-table|subreg|ir-block|ir)\.)
        (?P<register> [$%][-\w$]+ | _\b) (?:\.(\w+))? (?:\s*:\s*(\w+))? ((?:\s*\([^()]*\))*)
      | (?P<imm> -?\d+) (?![\w.])
    )?(.*)""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_COMMENT = re.compile(r'"[^"]*"|/\*.*?\*/', re.DOTALL)
_OPAQUE = re.compile(r"[-\w@&!<%]|\.[A-Za-z]\w*\Z")
"""This includes the mnemonic of an immediate whose number depends on the CPU, such as `.Vmcnt_0`."""
_MASK = re.compile(r"(?i)csr_\w+|\w+_all\w+|CustomRegMask\(.*", re.DOTALL)
_TYPED_INTEGER = re.compile(r"i([0-9]{1,7})\s+(-?[0-9]{1,20}|true|false)")
_GENERIC_TYPE = re.compile(r"\(\s*(?!\s|tied-def)([^()]*[^()\s])\s*\)")


@functools.lru_cache(1024)
def _flags(words: str, is_result: bool) -> tuple[str, ...]:
    flags = tuple(words.replace("implicit-def", "implicit def").split())
    return (*flags, "def") if is_result else flags


def _parse(raw: str, is_result: bool) -> Token:
    text = code = raw.strip()
    if "/*" in text:
        code = _COMMENT.sub(lambda part: part[0] if part[0][0] == '"' else " ", text).strip()
    found = _OPERAND.match(code)
    assert found
    words, block, register, sub_register, register_class, suffix, imm, rest = found.groups("")
    flags = _flags(words, is_result)
    if rest and (block or register or imm):
        raise Malformed("expected a comma or the end of the instruction", rest)
    if register:
        physical = register[0] != "%"
        kind = "physical" if physical else "virtual"
        if register in ("$noreg", "_"):
            kind = "other"
        value = name_code(register) if physical else 0
        return Token(text, flags, kind, register, value, sub_register, register_class, suffix)
    if flags or rest in FLAGS or is_result:
        raise Malformed("expected a register", code[len(words) :] or code)
    if block:
        return Token(text, (), "block", block)
    if imm:
        if len(imm) > 20 or not -(1 << 63) <= int(imm) < 1 << 64:
            raise Malformed("this number does not fit in 64 bits", imm)
        return Token(text, (), "imm", imm, signed(int(imm)))
    if (delay := delay_value(rest)) is not None:
        return Token(text, (), "imm", rest, delay)
    if not _OPAQUE.match(rest) or rest == "%" or rest.startswith("%bb."):
        raise Malformed("expected an operand", rest or ",")
    return Token(text, (), "mask" if is_mask(rest) else "other", rest)


def is_mask(text: str) -> bool:
    return bool(_MASK.fullmatch(text))


def integer(token: Token) -> int | None:
    """The value of an immediate, or of a constant of GlobalISel such as `i32 5`, as a signed number of 64 bits."""
    if token.kind == "imm":
        return token.value
    if token.kind != "other" or not (found := _TYPED_INTEGER.fullmatch(token.name)):
        return None
    width, literal = found.groups()
    if literal in ("true", "false"):
        return int(literal == "true")
    bits, value = int(width), int(literal)
    if 1 < bits <= 64 and value >> (bits - 1) == 1:
        value -= 1 << bits
    return value if value == signed(value) else None


def generic_type(token: Token) -> str:
    """The `s32` of `%1:_(s32)`, if the operand states one."""
    found = _GENERIC_TYPE.search(token.suffix)
    return found[1] if found else ""


result = Cache(functools.partial(_parse, is_result=True)).__getitem__
"""An operand that stands before the `=`."""

read_operand = Cache(functools.partial(_parse, is_result=False)).__getitem__


scanned = Cache[str, Token](lambda word: _parse(word.removesuffix("="), is_result=word.endswith("="))).__getitem__
"""An operand as the scanner interns it."""


def register(name: str, sub_register: str, register_class: str, suffix: str) -> str:
    """The text of a register operand, as in `%1.sub0:vreg_64(s64)`."""
    if sub_register:
        name += f".{sub_register}"
    if register_class:
        name += f":{register_class}"
    return name + suffix


def flagged(text: str, flags: Collection[str], is_result: bool = False) -> str:
    words = [flag for flag in FLAGS if flag in flags and not (is_result and flag == "def")]
    return " ".join([*words, text]).replace("implicit def ", "implicit-def ", 1)
