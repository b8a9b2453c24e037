"""Inputs for the tests of batches."""

import os
import subprocess
import sys
import time

from helpers import function

GROW = "prepend(B, `S_NOP 7`) :- entry(B).\n"
"""A pass whose every application shows."""

LOOP = """target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @sum(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %active = icmp ult i32 %id, %n
  br i1 %active, label %loop, label %done
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %odd = trunc i32 %i to i1
  %low = icmp ult i32 %id, 7
  %both = and i1 %odd, %low
  br i1 %both, label %store, label %latch
store:
  store volatile i32 %i, ptr addrspace(1) %out
  br label %latch
latch:
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %id
  br i1 %again, label %loop, label %done
done:
  %big = icmp ugt i32 %id, 9
  br i1 %big, label %tiny, label %exit
tiny:
  store volatile i32 %id, ptr addrspace(3) null
  br label %exit
exit:
  ret void
}
"""


def kernel(number, applied=0, length=1):
    return function("bb.0:\n" + "  S_NOP 7\n" * applied + "  S_NOP 0\n" * length + "  S_ENDPGM 0", f"k{number}")


def kernels(count, applied=0, length=1):
    return {f"k{number:03}.mir": kernel(number, applied, length) for number in range(count)}


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes().decode() for path in folder.rglob("*") if path.is_file()}


def start(*args, **options):
    command = [sys.executable, "-P", "-m", "mirlog", *map(str, args)]
    return subprocess.Popen(command, **{"stderr": subprocess.PIPE, "text": True, **options})


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return found


def is_running(pid):
    try:
        with open(f"/proc/{pid}/stat") as status:
            return status.read().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def children(pid):
    with open(f"/proc/{pid}/task/{pid}/children") as listed:
        return [int(child) for child in listed.read().split()]


def stalled_file(path):
    """An input that holds up its reader for ever. The result tells whether one has come."""
    os.mkfifo(path)

    def has_reader():
        try:
            return os.open(path, os.O_WRONLY | os.O_NONBLOCK)
        except OSError:
            return None

    return has_reader


def kill_while_writing(folder, command, delay):
    """Kills the main process of a batch, `delay` seconds after it has begun to replace a file. Its workers then end."""
    before = {entry.name: entry.inode() for entry in os.scandir(folder)}
    batch = start(*command)
    until(lambda: batch.poll() is not None or any(e.inode() != before.get(e.name) for e in os.scandir(folder)))
    time.sleep(delay)
    workers = children(batch.pid) if batch.returncode is None else []
    batch.kill()
    batch.communicate()
    until(lambda: not any(map(is_running, workers)))
    return batch.returncode
