"""Decides whether this machine has what a test's REQUIRES lines ask for. If not, `mirlog test` skips the test."""

import functools
import re
import shutil
import subprocess
import sys

from ..engine import Error
from .script import Script

_TOOL = re.compile(r"(.*/)?(?:llc|opt)(-\d+)?")
_OWN_TARGETS = ("aarch64", "amdgpu", "riscv", "x86")
_ARCHITECTURES = {"amdgpu": "amdgcn", "directx": "dxil", "powerpc": "ppc", "webassembly": "wasm"}
"""What `llc --version` calls the targets that lit knows by another name."""


def unmet_requirements(script: Script) -> list[str]:
    """As in lit, a comma joins requirements, each of which may have `||`, `&&` and `!`."""
    unmet = []
    for span, text in script.requires:
        if not re.fullmatch(r"(?:[^(){}&|]|&&|\|\|)*", text):
            raise Error.at(span, "REQUIRES takes names, with commas, '&&', '||' and '!', but no brackets")
        for requirement in filter(None, map(str.strip, text.split(","))):
            if not any(_has_all(alternative, script) for alternative in requirement.split("||")):
                unmet.append(requirement)
    return unmet


def _has_all(conjunction: str, script: Script) -> bool:
    """Whether a requirement such as `a && !b` holds."""
    features = re.findall(r"(!?)\s*([^\s&!]+)", conjunction)
    return all(_has(name, script) != bool(negated) for negated, name in features)


def _has(feature: str, script: Script) -> bool:
    if feature.endswith("-registered-target"):
        return _has_target(feature.removesuffix("-registered-target"), script)
    return feature == f"system-{sys.platform}" or bool(shutil.which(feature))


def _has_target(target: str, script: Script) -> bool:
    """The LLVM that the test runs must have the target. If it runs none, mirlog's own tables are enough."""
    tools = filter(None, (_TOOL.fullmatch(command.words[0]) for run in script.runs for command in run.commands))
    if programs := {tool.expand(r"\1llc\2") for tool in tools}:
        return all(_llc_has(program, target) for program in programs)
    return target in _OWN_TARGETS or _llc_has("llc-22", target) or _llc_has("llc", target)


@functools.cache
def _llc_has(program: str, target: str) -> bool:
    if not shutil.which(program):
        return False
    listed = subprocess.run([program, "--version"], input="", capture_output=True, text=True).stdout
    return bool(re.search(rf"^ +{re.escape(_ARCHITECTURES.get(target, target))}\d* +- ", listed, re.MULTILINE))
