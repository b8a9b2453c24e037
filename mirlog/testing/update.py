"""Writes a test's CHECK lines from what its commands give now, for `mirlog test --update`."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

from ..engine import Error, Span, content_digest, replacing
from .checks import Checks, Output
from .script import COMMENT, Script

_ATTEMPTS = 3
"""New lines can change the line numbers in the output, which the next attempt takes in."""


class Runnable(Protocol):
    """A test that has been read."""

    path: Path
    text: str
    script: Script

    def outputs(self) -> Iterator[Output]: ...


class _Function(NamedTuple):
    """The line that names a function, and the lines of its body, which start at the line `first`, counted from 0."""

    label: str
    first: int
    body: list[str]


def update_checks(path: Path, read_test: Callable[[], Runnable]) -> bool:
    """Whether the file has changed."""
    original = data = path.read_bytes()
    for _ in range(_ATTEMPTS):
        lines = _updated(read_test())
        ending = "\r\n" if b"\r\n" in original else "\n"
        encoding = "utf-8-sig" if original.startswith(b"\xef\xbb\xbf") else "utf-8"
        previous = data
        data = ending.join(lines).encode(encoding, "surrogateescape")
        if data == previous:
            break
        try:
            with replacing(path, expected=content_digest(previous)) as stream:
                stream.write(data)
        except OSError as error:
            raise Error.at(Span(str(path)), f"cannot write this file: {error.strerror}") from None
    return data != original


def _updated(test: Runnable) -> list[str]:
    outputs = list(test.outputs())
    checks = Checks(test.path, test.text, outputs)
    lines = test.text.removesuffix("\n").split("\n")
    functions = list(_functions(lines))
    first = lines[test.script.end - 1].lstrip()
    mark = "//" if first.startswith("//") else first[0]
    inserted: dict[int, list[str]] = defaultdict(list)
    for prefix, output in _writers(checks, outputs):
        named = {rule: count for rule, count in output.firings.items() if count and not re.search(r":\d+$", rule)}
        inserted[test.script.end] += (f"{mark} {prefix}-FIRED: {rule} {count}" for rule, count in named.items())
        if not output.options:
            continue
        shown = checks.visible(output).rstrip().split("\n")
        results = list(_functions(shown))
        if not results or len(results) != len(functions):
            inserted[len(lines)] += (f"{mark} {line}" for line in _directives(prefix, shown))
            continue
        for function, result in zip(functions, results, strict=True):
            is_mir = result.label.startswith("name")
            code = next((line for line in function.body if line.strip()), "")
            indent = code[: len(code) - len(code.lstrip())] if is_mir else ""
            label = _directive(prefix, "-LABEL", result.label)
            if is_mir and not _is_special(result.label):
                label += "{{$}}"
            inserted[function.first] += (f"{indent}; {line}" for line in [label, *_directives(prefix, result.body)])
    used = {prefix for output in outputs for prefix in checks.prefixes(output)}
    old = {each.span.line - 1: each for each in checks.directives if each.prefix in used and each.suffix != "NOT-FIRED"}
    updated = []
    for number, line in enumerate([*lines, ""]):
        updated += inserted[number]
        if number not in old:
            updated.append(line)
        elif not re.match(COMMENT, line):
            updated.append(line[: line.rfind(";", 0, old[number].span.column)].rstrip() if ";" in line else line)
    return updated


def _writers(checks: Checks, outputs: list[Output]) -> Iterator[tuple[str, Output]]:
    """For each RUN line, its first prefix on which all the lines that have it agree."""
    done: set[str] = set()
    for output in outputs:
        if not (prefixes := checks.prefixes(output)) or done.intersection(prefixes):
            continue
        for prefix in prefixes:
            sharing = [other for other in outputs if prefix in checks.prefixes(other)]
            if all(other.text == output.text for other in sharing):
                done.add(prefix)
                yield prefix, output
                break
        else:
            raise Error.at(output.span, "another RUN line gives other output; give this one its own --check-prefix")


def _functions(lines: list[str]) -> Iterator[_Function]:
    """The functions in MIR or LLVM IR. A body includes its closing line, so that a check notices what is added last."""
    label, first = "", None
    for number, line in enumerate([*lines, "---"]):
        if first is not None:
            ends_body = line.startswith("}") if label.startswith("define") else re.match(r"[^\s;]", line)
            if ends_body:
                end = number + 1 if line.startswith(("}", "...")) else number
                body = "\n".join(lines[first:end]).rstrip().lstrip("\n").split("\n")
                yield _Function(label, first, body)
                label, first = "", None
        elif re.match(r"name\s*:|define\s", line):
            label = line.strip()
        opens = re.match(r"body\s*:\s*\|" if label.startswith("name") else r"[^;]*\{\s*(;|$)", line)
        if label and first is None and opens:
            first = number + 1


def _directives(prefix: str, lines: list[str]) -> Iterator[str]:
    suffix, previous = "", ""
    for line in lines:
        if line.strip():
            yield _directive(prefix, suffix, line)
            suffix = "-NEXT"
        elif suffix and not line:
            yield f"{prefix}-EMPTY:"
        elif suffix:
            # A `^` also holds where the last match ended, so the blanks at the end of that line must be matched first.
            if previous.strip() and previous != previous.rstrip():
                yield prefix + "-SAME: {{[[:blank:]]+$}}"
            yield prefix + "-NEXT: {{^[[:blank:]]+$}}"
        previous = line


def _directive(prefix: str, suffix: str, line: str) -> str:
    modifier = "{LITERAL}" if _is_special(line) else ""
    return f"{prefix}{suffix}{modifier}: {' '.join(line.split())}"


def _is_special(line: str) -> bool:
    return "{{" in line or "[[" in line
