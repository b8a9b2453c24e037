"""Compiles kernels with LLVM, through the cache, and loads them into the process.

A kernel is a native function that this package generates, such as the loops of one rule. It takes four 64-bit
words and returns a status, which is 0 if all went well. A `KernelRecipe` says how to generate one, `compiled` makes an
object file of that, and `LoadedCode` maps object files into memory.
"""

import ctypes
import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import llvmlite
import llvmlite.binding as llvm

from .. import cache
from .operands import Operand

if TYPE_CHECKING:
    from .emit import Code

_C_FUNCTIONS = (
    "aligned_alloc",
    "realloc",
    "free",
    "madvise",
    "qsort",
    "bcmp",
    "memcmp",
    "memcpy",
    "memset",
    "memchr",
    "memmove",
    "PyObject_CallFunction",
    "PyLong_AsLongLong",
    "Py_DecRef",
    "PyEval_SaveThread",
    "PyEval_RestoreThread",
)
_ENGINE = Path(__file__).parent.parent

Entry = ctypes.PYFUNCTYPE(*[ctypes.c_int64] * 5)
"""A kernel, called with Python's lock held. ctypes raises any exception that a call back into Python has left."""

Unlocked = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)
"""A kernel that never calls Python, so that other threads may run meanwhile."""


@functools.cache
def host() -> tuple[str, ...]:
    """Everything outside a kernel's text that decides its machine code."""
    return llvmlite.__version__, llvm.get_process_triple(), llvm.get_host_cpu_name(), _features()


def _features() -> str:
    return str(llvm.get_host_cpu_features().flatten())


def target_machine(optimization: int = 1) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    _, triple, cpu, features = host()
    return llvm.Target.from_triple(triple).create_target_machine(cpu, features, opt=optimization, jit=True)


@functools.cache
def _compiler(optimized: bool) -> Any:
    return target_machine(optimization=int(optimized))


class KernelRecipe:
    """A call that generates a kernel. The cache is keyed on the call, so a known kernel is not even generated."""

    def __init__(self, generate: "Callable[..., Code]", *args: object) -> None:
        self.generate = functools.partial(generate, *args)
        self.name = "k" + cache.digest(generate.__qualname__, args, _setting(host()))[:40]


@functools.cache
def _setting(machine: tuple[str, ...]) -> str:
    return cache.digest(machine, cache.fingerprint(_ENGINE))


class Compiled(NamedTuple):
    """A kernel's object file. `operands` lists the tables and constants that the linker has to supply to it."""

    name: str
    code: bytes
    operands: list[Operand]


def compiled(recipe: KernelRecipe, optimized: bool = True) -> Compiled:
    """Code that is not `optimized` takes a sixth of the time to compile, and runs at about a third of the speed.

    Optimized code has the recipe's name, and serves for both if the cache has it.
    """
    name, machine = recipe.name if optimized else f"{recipe.name}_draft", _compiler(optimized)

    def build() -> Compiled:
        code = recipe.generate()
        with llvm.create_context() as context, llvm.parse_assembly(code.text(name), context) as module:
            module.verify()
            passes = llvm.create_new_module_pass_manager()
            passes.add_sroa_pass()
            passes.add_simplify_cfg_pass()
            passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(1)))
            return Compiled(name, bytes(machine.emit_object(module)), code.operands)

    better: Compiled | None = None if optimized else cache.load(recipe.name)
    return better or cache.remember(name, build)


class LoadedCode:
    """Machine code in memory, for as long as this object lives."""

    def __init__(self, objects: Mapping[str, bytes]) -> None:
        for name in _C_FUNCTIONS:
            llvm.add_symbol(name, ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value)
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
        for code in objects.values():
            self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()
        self.addresses: dict[str, int] = {name: self._engine.get_function_address(name) for name in objects}
