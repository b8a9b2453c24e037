"""Reads the assembly that llc prints, as each function's code and as the statements that surround the code.

control.py compares two such listings to find what llc has lost by being stopped and resumed. exceptions.py takes the
exception tables from one, and final.py takes its measures.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

_BEGIN = re.compile(r"-- Begin function (.*)")
_ENTRY = re.compile(r": +\S+ @")
_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|(?:^\s*[#@]|(?<!\S)(?:[#@](?=\s|$)|;|//)).*')
_NUMBERED_LABEL = re.compile(r"(?<![\w.])(\.?L[A-Za-z_]+?|GCC_except_table)\d+(?:_\d+)?\b")
_SECTION = re.compile(r'\.(?:(?:push)?section "?([^",]*)|(text|data|bss)$)')
_DEBUG_SECTIONS = (".debug_", "__DWARF", ".debug$")
_SECTIONLESS = (".ident", ".weak", ".hidden", ".globl", ".protected", ".type", ".addrsig", ".set")
_LINE_TABLE = (".loc ", ".file ", ".cv_")
_LAYOUT = (".p2align", ".fill ", ".subsections_via_symbols")

# A directive that gives one value, such as `.amdhsa_kernarg_size 8` or `.set f.num_vgpr, 2`.
_SETTING = re.compile(r"(\.amdhsa_\w+) |(\.set \S+),|(\w+) = ")
_RESOURCE_COMMENT = re.compile(r"; ([\w:]+) ?[:=] ")
_YAML_KEY = re.compile(r"( *)(- )?([^:]+:(?= |$))?")


class Lost(Exception):
    """What a resumed llc has lost, as a phrase."""


class Key(NamedTuple):
    """`owner` is a function's name, or "" for the module. `repeat` tells equal statements apart."""

    owner: str
    name: str
    repeat: int = 0


class AssemblyListing:
    """One run's assembly.

    `code` has each function's instructions, labels and unwind directives. `settings` has the lines that give each
    value of an AMDGPU kernel's descriptor and metadata, and `statements` counts every other directive. Comments and
    debug sections are left out, and so are the numbers in private labels.
    """

    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")
        self.code: dict[str, list[str]] = defaultdict(list)
        self.extent: dict[str, range] = {}
        self.settings: dict[Key, range] = {}
        self.statements: Counter[Key] = Counter()
        self._read()

    def value(self, key: Key) -> list[str]:
        return [self.lines[number] for number in self.settings.get(key, ())]

    def _read(self) -> None:
        owner = ""
        section = ".text"
        start = 0
        code_section = None
        outer: list[str] = []
        config: list[int] = []
        lines = enumerate(self.lines)
        for number, line in lines:
            if begin := _BEGIN.search(line):
                owner = begin[1]
                start = number
                code_section = None
                self._read_config(owner, config)
                config = []
            statement = plain(line)
            if entered := _SECTION.match(statement):
                if statement.startswith(".push"):
                    outer.append(section)
                section = entered[1] or f".{entered[2]}"
            elif statement == ".popsection" and outer:
                section = outer.pop()
            elif statement in (".amdgpu_metadata", ".amdgpu_pal_metadata"):
                self._read_metadata(lines)
            elif section == ".AMDGPU.csdata":
                if comment := _RESOURCE_COMMENT.match(line):
                    self._set(owner, f"; {comment[1]}", range(number, number + 1))
            elif _is_ignored(statement, section):
                pass
            elif section == ".AMDGPU.config":
                config.append(number)
            elif setting := _SETTING.match(statement):
                descriptor_field, symbol, other = setting.groups()
                self._set("" if symbol else owner, descriptor_field or symbol or other, range(number, number + 1))
            elif section == code_section and _is_code(statement):
                self.code[owner].append(statement)
            elif owner not in self.extent and _ENTRY.search(line):
                code_section = section
                self.statements[Key(owner, statement)] += 1
            elif section.startswith(".gcc_except_table") and owner not in self.extent:
                pass
            elif not statement.startswith(_LAYOUT):
                self.statements[Key("" if owner in self.extent else owner, statement)] += 1
            if line.endswith("-- End function"):
                self.extent[owner] = range(start, number + 1)
                code_section = None

    def _set(self, owner: str, name: str, lines: range) -> None:
        key = Key(owner, name)
        while key in self.settings:
            key = key._replace(repeat=key.repeat + 1)
        self.settings[key] = lines

    def _read_config(self, owner: str, numbers: list[int]) -> None:
        """Without HSA or PAL, a function is preceded by pairs of a hardware register and its value."""
        for register, value in zip(numbers[::2], numbers[1::2], strict=False):
            self._set(owner, f"config {plain(self.lines[register]).split()[-1]}", range(value, value + 1))

    def _read_metadata(self, lines: Iterator[tuple[int, str]]) -> None:
        """A value is named by its path. A kernel's are named by the kernel, and its list of arguments is one value."""
        path: list[tuple[int, str]] = []
        kernels: list[dict[str, range]] = []
        for number, line in lines:
            if line.startswith("\t.end_amdgpu"):
                break
            found = _YAML_KEY.match(line)
            assert found
            indentation, dash, key = found.groups("")
            depth = len(indentation) + len(dash)
            path = [(level, name) for level, name in path if level < depth]
            path.append((depth, key.rstrip(":")))
            names = [name for _, name in path]
            if names[0] == "amdhsa.kernels" and len(names) > 1:
                if dash and len(names) == 2:
                    kernels.append({})
                first = kernels[-1].get(names[1], range(number, number)).start
                kernels[-1][names[1]] = range(first, number + 1)
            else:
                self._set("", " ".join(names), range(number, number + 1))
        for kernel in kernels:
            owner = self.lines[kernel[".name"].start].partition(":")[2].strip() if ".name" in kernel else ""
            for name, numbers in kernel.items():
                self._set(owner, name, numbers)


def without_comment(line: str) -> str:
    return _COMMENT.sub(lambda found: found[1] or "", line).strip()


def plain(line: str) -> str:
    """A statement without its comment, its spacing and the numbers of its private labels."""
    return _NUMBERED_LABEL.sub(r"\1", " ".join(without_comment(line).split()))


def _is_ignored(statement: str, section: str) -> bool:
    if section.startswith(_DEBUG_SECTIONS):
        return not statement.startswith(_SECTIONLESS)
    return not statement or statement.startswith(_LINE_TABLE)


def _is_code(statement: str) -> bool:
    """Among the directives, only those that unwinders read follow from the choice of registers."""
    if statement.startswith((".cfi_personality", ".cfi_lsda", ".seh_handler")):
        return False
    return not statement.startswith(".") or statement.startswith((".L", ".cfi_", ".seh_", ".save", ".pad", ".p2align"))
