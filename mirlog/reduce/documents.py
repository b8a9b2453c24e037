"""Edits the YAML of a MIR file as text, so that `mirlog reduce` can drop what a test case does not need.

It relies on the layout that llc prints: a document with the module of LLVM IR, and then one for each function.
"""

import re
import textwrap
from collections.abc import Callable, Container

_DOCUMENT = re.compile(r"(?m)^(?=---)")
_IR = re.compile(r"(?ms)^--- \|[^\n]*\n(.*?)(?=^\.\.\.|^---)")
_DEFINITION = re.compile(r'(?ms)^(define [^\n@]*@("[^"]*"|[-\w.$]+)\([^\n]*\{)\n.*?^\}')
_REGISTER = re.compile(r"(?m)^  - \{ id: (\d+), class: [^}]*\}\n")

_IR_NAME = r'(?:"[^"]*"|[-\w.$]+)'
_BLOCK_ADDRESS = re.compile(rf"blockaddress\(@({_IR_NAME}), %{_IR_NAME}\)")
_ALIAS = re.compile(rf"(?m)^(@{_IR_NAME}) = (?:[\w()]+ )*?(?:alias|ifunc) .*")
_LINKS_TO_IR = [
    (rf"ir-block-address-taken %ir-block\.{_IR_NAME}", "machine-block-address-taken"),
    (rf" (?:from|into|on) (?:%ir\.{_IR_NAME}|`[^`]*`)(?: [-+] \d+)?", ""),  # The address in a memory operand
    (r", ![\w.]+ (?:!\d+|<0x\w+>)", ""),  # Its metadata
    (r",? debug-location (?:!\d+|!DILocation\([^)]*\))", ""),
    (r"(?m)^ +DBG_\w+ .*\n", ""),
    (rf"(?m)^( +bb\.\d+) \(%ir-block\.{_IR_NAME}\)", r"\1"),
    (rf"(?m)^( +bb\.\d+ \()%ir-block\.{_IR_NAME}, ", r"\1"),
    (r"(?m)(^ +bb\.\d+|%bb\.\d+|%stack\.\d+)\.[-\w.$]+", r"\1"),
    (r"(\{ id: \d+,) name: (?:'[^']*'|[^,]*),", r"\1"),  # The alloca of a stack object
    (r",\s+debug-info-(?:variable|expression|location): '[^']*'", ""),
]

Piece = tuple[int, int]
"""Where a part of a text starts and ends."""


def function_documents(text: str) -> list[Piece]:
    starts = [found.start() for found in _DOCUMENT.finditer(text)]
    pieces = zip(starts, [*starts[1:], len(text)], strict=True)
    return [(start, end) for start, end in pieces if not text.startswith("--- |", start)]


def without_empty_functions(text: str) -> str:
    """llc prints a document for each function of the module, whether or not it has read one."""
    return without(text, [(start, end) for start, end in function_documents(text) if " bb." not in text[start:end]])


def without(text: str, pieces: list[Piece]) -> str:
    """The text with some pieces cut out. They must be in order."""
    starts = [0, *(end for _, end in pieces)]
    ends = [*(start for start, _ in pieces), len(text)]
    return "".join(text[start:end] for start, end in zip(starts, ends, strict=True))


def embedded_ir(text: str) -> str:
    found = _IR.search(text)
    return textwrap.dedent(found[1]) if found else ""


def with_embedded_ir(text: str, ir: str) -> str:
    return _IR.sub(lambda _: f"--- |\n{textwrap.indent(ir.strip(), '  ')}\n", text, count=1)


def with_stubs(text: str, but: Container[str] = ()) -> str:
    """Replace the body of each function of the embedded LLVM IR with `unreachable`, except those named in `but`."""

    def stub(definition: re.Match[str]) -> str:
        return definition[0] if definition[2].strip('"') in but else f"{definition[1]}\n  unreachable\n}}"

    ir = _without_block_addresses(embedded_ir(text), but)
    return with_embedded_ir(text, _DEFINITION.sub(stub, ir))


def with_declarations(text: str, but: Container[str]) -> str:
    """Replace each function and alias of the embedded LLVM IR with a bare declaration, except those named in `but`."""

    def declaration(definition: re.Match[str]) -> str:
        return definition[0] if definition[2].strip('"') in but else f"declare void @{definition[2]}()"

    ir = _ALIAS.sub(r"declare void \1()", _without_block_addresses(embedded_ir(text), but))
    return with_embedded_ir(text, _DEFINITION.sub(declaration, ir))


def _without_block_addresses(ir: str, but: Container[str]) -> str:
    """A function cannot lose its body while a constant has the address of one of its blocks."""
    return _BLOCK_ADDRESS.sub(lambda address: address[0] if address[1].strip('"') in but else "null", ir)


def without_links_to_ir(text: str) -> str:
    """Remove what refers to the blocks, the values and the metadata of LLVM IR."""

    def unlinked(function: str) -> str:
        for pattern, replacement in _LINKS_TO_IR:
            function = re.sub(pattern, replacement, function)
        return function

    return _each_function(text, unlinked)


def without_unused_registers(text: str) -> str:
    """Remove the entries under `registers:` that nothing mentions."""

    def pruned(function: str) -> str:
        used = set(re.findall(r"%(\d+)", function))
        return _REGISTER.sub(lambda entry: entry[0] if entry[1] in used else "", function)

    return _each_function(text, pruned)


def _each_function(text: str, edit: Callable[[str], str]) -> str:
    return "".join(each if each.startswith("--- |") else edit(each) for each in _DOCUMENT.split(text))


def fields(text: str, indent: str) -> list[Piece]:
    """The functions' fields, or with an indent the items in those. What says how to read the body is left out."""
    field = re.compile(rf"(?m)^{indent}(?!name:|body:|tracksRegLiveness:)(?:\w|- ).*\n(?:{indent} .*\n)*")
    headers = [(start, text.find("\nbody:", start, end) + 1) for start, end in function_documents(text)]
    return [found.span() for header in headers for found in field.finditer(text, *header)]


def live_ins(text: str) -> list[Piece]:
    """Each register on a block's `liveins:` line, with the comma after it."""
    lines = re.finditer(r"(?m)^ {3,}liveins: (.*)", text)
    return [found.span() for line in lines for found in re.compile(r"\$[\w:]+(?:, )?").finditer(text, *line.span(1))]


def tidied(text: str) -> str:
    """Remove the commas, the lists and the fields that deleting items has left empty."""
    text = re.sub(r"(?m)^( {3,}liveins: .*), $", r"\1", text)
    text = re.sub(r"(?m)^ {3,}liveins: *\n", "", text)
    return re.sub(r"(?m)^\w+:\n(?! )", "", text)
