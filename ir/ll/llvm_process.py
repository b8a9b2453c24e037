"""The program that llvm.py runs. For each request on standard input it answers, behind whatever LLVM prints itself."""

import sys

from llvmlite import binding


def _answer(task: bytes, source: bytes) -> bytes:
    with binding.create_context() as context:
        if task == b"print":
            with binding.parse_bitcode(source, context) as module:
                return str(module).encode()
        with binding.parse_assembly(source.decode(), context) as module:
            if task == b"verify":
                module.verify()
            return module.as_bitcode() if task == b"assemble" else b""


def main() -> None:
    binding.set_option("mirlog", "-disable-auto-upgrade-debug-info")  # That aborts on a module that does not verify.
    for request in sys.stdin.buffer:
        task, length = request.split()
        try:
            status, answer = b"done", _answer(task, sys.stdin.buffer.read(int(length)))
        except RuntimeError as error:
            status, answer = b"refused", str(error).encode()
        except UnicodeDecodeError as error:  # The message quotes bytes of the module.
            status, answer = b"refused", error.object
        sys.stdout.buffer.write(b"\n\0 %s %d\n%s" % (status, len(answer), answer))
        sys.stdout.flush()


if __name__ == "__main__":
    main()
