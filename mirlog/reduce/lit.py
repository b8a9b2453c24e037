"""Writes a module as a test for LLVM's own suite, in the style of its scripts that generate CHECK lines.

`mirlog reduce --lit` uses this, so that a reduced file can go into a patch for LLVM with its RUN and CHECK lines.
"""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from ..ir import Module
from ..llvm import Tools, is_mir

_MIR_FUNCTION = re.compile(r"(?ms)^name: +([^\n]*)\n.*?^body: +\|\n(.*?)(?=^\S|\Z)")
_IR_FUNCTION = re.compile(r'(?ms)^define [^\n@]*(@(?:"[^"]*"|[-\w.$]+)\()[^\n]*\n(.*?^\})')
_VIRTUAL = re.compile(r'"[^"]*"|%\d+\b')
_OPCODE = re.compile(r"\b[A-Z]\w*")


def lit_test(tools: Tools, module: Module, passes: Sequence[str], result: Module, verify: bool) -> str:
    """A test that LLVM's passes make a module into the `result`, which is as LLVM prints it."""
    data = tools.readable(module)
    text = data.decode(errors="surrogateescape")
    if is_mir(module):
        tool = "llc"
        mark = "#"
        form = _MIR_FUNCTION
        arguments = [f"-run-pass={','.join(passes) or 'none'}", "-o", "-"]
        if verify:
            arguments.insert(1, "-verify-machineinstrs")
    else:
        tool = "opt"
        mark = ";"
        form = _IR_FUNCTION
        arguments = ["-S", f"-passes={','.join(passes) or 'verify'}"]
    bodies = dict(form.findall(result.text()))

    def with_checks(function: re.Match[str]) -> str:
        name, body = function.groups()
        if is_mir(module):
            checks = [
                f"    ; {line}" for line in _checks(f"name: {name}", _with_variables(bodies.get(name, "") + "..."))
            ]
        else:
            lines = [_literal(re.sub(r"\s*; preds = .*", "", line)) for line in bodies.get(name, "").split("\n")]
            checks = [f"; {line}" for line in _checks(name, lines)]
        indent = body[: len(body) - len(body.lstrip(" "))] if is_mir(module) else ""
        return function[0].removesuffix(body) + "".join(f"{indent}{line.lstrip()}\n" for line in checks) + body

    command = shlex.join([tool, *tools.command(tool, data, *arguments)[1:]]).replace("%", "%%")
    uncommented = re.sub(r"(?m)^\s*[#;] *(?:RUN|CHECK[-A-Z]*):.*\n", "", text)
    return f"{mark} RUN: {command} %s | FileCheck %s\n\n{form.sub(with_checks, uncommented)}"


def _checks(label: str, lines: list[str]) -> Iterator[str]:
    """The lines end with the one that closes the function, so that the test notices what is added last."""
    yield f"CHECK-LABEL: {_literal(label)}"
    directive = "CHECK"
    for line in lines:
        if line.strip():
            yield f"{directive}: {line.rstrip()[2:] if line.startswith('    ') else line.strip()}"
        elif line:
            yield "CHECK-NEXT: {{  $}}"
        elif directive != "CHECK":
            yield "CHECK-EMPTY:"
        directive = "CHECK-NEXT"


def _with_variables(body: str) -> list[str]:
    """With a variable of FileCheck for each virtual register, named for the opcode that first mentions it."""
    names: dict[str, str] = {}
    taken: Counter[str] = Counter()

    def variable(found: re.Match[str]) -> str:
        if found[0].startswith('"'):
            return found[0]
        if found[0] in names:
            return f"[[{names[found[0]]}]]"
        opcode = _OPCODE.search(found.string)
        stem = opcode[0] if opcode and " = " in found.string[found.end() :] else "REG"
        if stem[-1].isdigit():
            stem += "_"
        names[found[0]] = f"{stem}{taken[stem] or ''}"
        taken[stem] += 1
        return f"[[{names[found[0]]}:%[0-9]+]]"

    return [_VIRTUAL.sub(variable, _literal(line)) for line in body.split("\n")]


def _literal(line: str) -> str:
    """FileCheck takes `{{` for the start of a regular expression, and `[[` for that of a variable."""
    return re.sub(r"\{\{+|\[\[+", lambda found: "{{" + re.escape(found[0]) + "}}", line)
