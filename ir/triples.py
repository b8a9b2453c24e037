"""Reads the architecture, and on AMDGPU perhaps the CPU, from a target triple.

The architecture selects the table of opcodes and registers (see target.py), so its spellings, such as `arm64` and
`aarch64`, must lead to one name. options.py takes the triple's CPU if neither the function nor `--mcpu` names one.
"""

import re

_OTHER_NAMES = {"arm64": "aarch64", "arm64e": "aarch64", "amd64": "x86_64", "x86_64h": "x86_64"}
_AMDGPU = re.compile(r"amdgpu(?:(?P<major>\d+)(?:\.(?P<minor>[0-9a-f]{1,2}))?)?")
"""After LLVM 22, `amdgcn` is spelt so, and may name a CPU or a family of them."""
_FAMILIES = {
    "arm": r"armv\w.*",
    "thumb": r"thumbv\w.*",
    "i386": r"i[4-6]86",
    "bpfel": r"bpf|bpfeb",
    "mips": r"mipsel",
    "mips64": r"mips64el",
    "powerpc": r"ppc|ppc32",
    "powerpc64": r"ppc64",
    "powerpc64le": r"ppc64le",
    "s390x": r"systemz",
    "sparcv9": r"sparc64",
}
_FIRST_WITH_GENERIC_CPU = 9


def architecture_of(triple: str) -> str:
    name = triple.partition("-")[0]
    return "amdgcn" if _AMDGPU.fullmatch(name) else _OTHER_NAMES.get(name, name)


def family_of(architecture: str) -> str:
    """The architecture whose table also serves this one."""
    return next((name for name, others in _FAMILIES.items() if re.fullmatch(others, architecture)), architecture)


def cpu_of(triple: str) -> str:
    """`amdgpu9.0a` names gfx90a, and the family `amdgpu10.3` names gfx10-3-generic. Most triples name none."""
    found = _AMDGPU.fullmatch(triple.partition("-")[0])
    if not found or not found["major"]:
        return ""
    major = found["major"]
    minor = found["minor"] or ""
    if len(minor) == 2:
        return f"gfx{major}{minor}"
    if int(major) < _FIRST_WITH_GENERIC_CPU:
        return ""
    return f"gfx{major}-{minor}-generic" if minor else f"gfx{major}-generic"
