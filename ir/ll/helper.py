"""Runs LLVM, through the Python binding llvmlite, in a process of its own, as it aborts or crashes on some bad input.

llvm.py sends its requests here, such as to parse or verify a module, so that a crash becomes an error message and does
not end mirlog. The process is kept for the next request.
"""

import gc
import json
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import BinaryIO, NoReturn

from llvmlite import binding

_ANSWER = b"\0 "
"""Starts the line before an answer. Whatever LLVM prints itself comes before that."""

_idle = threading.local()


class Died(Exception):
    """The message is the last line that the process printed, or else the signal."""


def ask(task: bytes, source: bytes) -> tuple[bool, bytes]:
    """Whether LLVM did the task, and its result or its complaint."""
    helper: _Helper | None = vars(_idle).pop("helper", None)
    if not helper or not helper.is_usable():
        helper = _Helper()
    answer = helper.ask(task, source)
    _idle.helper = helper
    return answer


class _Helper:
    def __init__(self) -> None:
        theirs_in, ours_out = os.pipe()
        ours_in, theirs_out = os.pipe()
        has_threads = threading.active_count() > 1
        self._owner = os.getpid()
        self._pid = os.fork()
        if not self._pid:
            _become_helper(theirs_in, theirs_out, has_threads)
        os.close(theirs_in)
        os.close(theirs_out)
        self._requests = os.fdopen(ours_out, "wb")
        self._answers = os.fdopen(ours_in, "rb")

    def is_usable(self) -> bool:
        return self._owner == os.getpid() and not os.waitpid(self._pid, os.WNOHANG)[0]

    def ask(self, task: bytes, source: bytes) -> tuple[bool, bytes]:
        with suppress(BrokenPipeError):
            self._requests.writelines([b"%s %d\n" % (task, len(source)), source])
            self._requests.flush()
        printed = b""
        for line in self._answers:
            if line.startswith(_ANSWER):
                _, is_done, length = line.split()
                return is_done == b"1", self._answers.read(int(length))
            printed = line.strip() or printed
        _, status = os.waitpid(self._pid, 0)
        ending = signal.strsignal(os.WTERMSIG(status) or signal.SIGABRT)
        raise Died(printed.decode(errors="replace").removeprefix("LLVM ERROR: ") or ending)

    def __del__(self) -> None:
        with suppress(OSError, AttributeError):
            self._answers.close()
            self._requests.close()


def _become_helper(requests: int, answers: int, had_threads: bool) -> NoReturn:
    """The child of a fork, which leaves alone all that it has inherited.

    It goes on with the LLVM that its parent has loaded, unless another thread may have been in the middle of a call to
    that. Then it runs this file as a new program.
    """
    try:
        gc.disable()
        for old, new in [(requests, 0), (answers, 1), (answers, 2)]:
            os.dup2(old, new)
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))
        if had_threads:
            os.execv(sys.executable, [sys.executable, "-P", __file__])
        _serve()
    finally:
        os._exit(0)


def _serve() -> None:
    """Answer the requests on standard input until it is closed."""
    binding.set_option("mirlog", "-disable-auto-upgrade-debug-info")  # That aborts on a module that is not valid.
    _answer_all(os.fdopen(0, "rb"), os.fdopen(1, "wb"))


def _answer_all(requests: BinaryIO, answers: BinaryIO) -> None:
    for request in requests:
        task, length = request.split()
        try:
            is_done, answer = True, _do(task, requests.read(int(length)))
        except RuntimeError as error:
            is_done, answer = False, str(error).encode()
        except UnicodeDecodeError as error:  # The message quotes bytes of the module.
            is_done, answer = False, error.object
        answers.write(b"\n%s%d %d\n%s" % (_ANSWER, is_done, len(answer), answer))
        answers.flush()


def _do(task: bytes, source: bytes) -> bytes:
    with binding.create_context() as context:
        if task == b"print":
            with binding.parse_bitcode(source, context) as module:
                return str(module).encode()
        with binding.parse_assembly(source.decode(), context) as module:
            if task == b"verify":
                module.verify()
            if task == b"measure":
                return json.dumps(_measure(module)).encode()
            if task == b"reprint":
                return str(module).encode()
            return module.as_bitcode() if task == b"assemble" else b""


def _measure(module: binding.ModuleRef) -> list[tuple[int, int, list[int]]]:
    layout = _data_layout(module)
    measured = []
    for variable in module.global_variables:
        type = next(iter(variable.global_value_type.elements))
        fields = range(len(list(type.elements))) if type.is_struct else ()
        offsets = [layout.get_element_offset(type, field) for field in fields]
        measured.append((layout.get_abi_size(type), layout.get_abi_alignment(type), offsets))
    return measured


def _data_layout(module: binding.ModuleRef) -> binding.TargetData:
    """As in opt, a module that states none has that of its triple, or else LLVM's default."""
    if module.triple and not module.data_layout:
        binding.initialize_all_targets()
        with suppress(RuntimeError):  # LLVM has no such target.
            return binding.Target.from_triple(module.triple).create_target_machine(codemodel="default").target_data
    return binding.create_target_data(module.data_layout)


if __name__ == "__main__":
    _serve()
