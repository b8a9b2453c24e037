"""What a runtime or a caller sees of an AMDGPU object, as LLVM's binary tools show it.

This judges `compile`, so it shares nothing with the control in `mirlog.llvm`, which reads assembly.
"""

import re
import struct
import subprocess

import yaml

# What the choice of registers decides. The bits are those of the granulated counts and of the code's size.
COUNTS = re.compile(r"\.[sva]gpr_count|register counts")
_RSRC1_COUNTS, _RSRC3_COUNTS = 0x3FF, 0xFFF
_RSRC1_REGISTERS = {0xB848, 0xB028, 0xB128, 0xB228, 0xB328, 0xB428, 0xB528}
_PAL_RSRC1_REGISTERS = {register // 4 for register in _RSRC1_REGISTERS}
_CALLEE_SAVED = {number for number in range(40, 256) if number % 16 >= 8}


def _show(tool, *arguments):
    return subprocess.run(
        [f"llvm-{tool}-22", *map(str, arguments)], capture_output=True, text=True, errors="replace"
    ).stdout


def _section(path, name):
    rows = re.findall(r"(?m)^0x\w+ (.{35})", _show("readelf", "-x", name, path))
    return bytes.fromhex("".join(rows))


def _flattened(value, path=""):
    if isinstance(value, dict):
        for key, item in value.items():
            if key in _PAL_RSRC1_REGISTERS:
                yield from ((f"{path} {key}", item & ~_RSRC1_COUNTS), (f"{path} {key} register counts", item))
            else:
                yield from _flattened(item, f"{path} {key}")
    elif path == " amdhsa.kernels":
        for kernel in value:
            yield from _flattened(kernel, f"kernel {kernel['.name']}")
    elif path == " amdpal.pipelines":
        yield from _flattened(value[0], "pipeline")
    else:
        yield path, value


def interface(path):
    """The header's flags, the symbols, the metadata and each kernel's descriptor, as named values."""
    shown = _show("readelf", "-h", "-s", "-r", "-n", "--wide", path)
    found = {"flags": re.search(r"Flags: +(\w+)", shown)[1]}
    symbols = re.findall(r"(?m)^ +\d+: (\w+) +\d+ (\w+) +(\w+) +(\w+) +(\w+) (.+)", shown)
    found["symbols"] = sorted((name, kind, bind, seen, where == "UND") for _, kind, bind, seen, where, name in symbols
                              if bind != "LOCAL")  # fmt: skip
    found["references"] = {name for name in re.findall(r"R_AMDGPU_\w+ +\w+ (\S+)", shown) if name[0] != "."}
    if metadata := re.search(r"(?ms)^ *---\n(.*?)^\.\.\.", shown):
        found |= _flattened(yaml.load(metadata[1].replace("!str ", ""), yaml.CSafeLoader))

    descriptors = [(int(value, 16), name) for value, *_, name in symbols if name.endswith(".kd")]
    data = _section(path, ".rodata") if descriptors else b""
    for start, name in descriptors:
        group, private, kernarg, rsrc3, rsrc1, rsrc2, properties = struct.unpack_from("<3I32x4I", data, start)
        found[f"{name} private size"] = private
        found[f"{name} descriptor"] = group, kernarg, rsrc3 & ~_RSRC3_COUNTS, rsrc1 & ~_RSRC1_COUNTS, rsrc2, properties
        found[f"{name} register counts"] = rsrc1 & _RSRC1_COUNTS
    if not metadata:
        pairs = list(struct.iter_unpack("<2I", _section(path, ".AMDGPU.config")))
        found["config"] = sorted(
            (key, value & ~_RSRC1_COUNTS if key in _RSRC1_REGISTERS else value) for key, value in pairs
        )
        found["config register counts"] = sorted(pairs)
    return found


def code(path, cpu):
    """Each function's instructions, as a mnemonic and its operands."""
    functions = {}
    for line in _show("objdump", "-d", "--no-show-raw-insn", *[f"--mcpu={cpu}"] * bool(cpu), path).split("\n"):
        if label := re.fullmatch(r"\w+ <(.*)>:", line):
            current = functions[label[1]] = []
        elif line.startswith("\t") and functions:
            for part in line.partition("//")[0].split(" :: "):
                mnemonic, _, operands = part.strip().partition(" ")
                current.append((mnemonic, operands))
    return functions


def _registers(text, kind="v"):
    ranges = re.findall(rf"\b{kind}(?:(\d+)\b|\[(\d+):(\d+)\])", text)
    return {number for one, low, high in ranges for number in range(int(one or low), int(one or high) + 1)}


def _written_first(instructions):
    """The VGPRs that some code writes before it reads them, and those that it reads first, in the order of addresses."""
    written, read = set(), set()
    for mnemonic, operands in instructions:
        result, _, sources = operands.partition(",")
        if re.search("store|^ds_write|^exp|atomic|^v_cmp|mac_|writelane", mnemonic):
            result, sources = "", operands
        read |= _registers(sources) - written
        written |= _registers(result) - read
    return written, read


def clobbered_across_calls(functions):
    """The callee-saved VGPRs that some function overwrites without saving, and another reads after a call."""
    unsaved, kept = set(), set()
    for instructions in functions.values():
        if any(re.match("s_set_?pc", mnemonic) for mnemonic, _ in instructions):
            unsaved |= _written_first(instructions)[0] & _CALLEE_SAVED
        calls = [number for number, (mnemonic, _) in enumerate(instructions) if re.match("s_swap_?pc", mnemonic)]
        for call in calls:
            kept |= _written_first(instructions[call:])[1]
    return unsaved & kept


def undeclared_registers(found, functions):
    """The kernels whose code names more registers than their metadata asks for."""
    short = []
    for name, instructions in functions.items():
        text = " ".join(operands for _, operands in instructions)
        for kind in "sv":
            declared = found.get(f"kernel {name} .{kind}gpr_count")
            if declared is not None and max(_registers(text, kind), default=-1) >= max(declared, 1):
                short.append(name)
    return short
