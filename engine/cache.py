"""The on-disk cache of syntax trees, object code and whole programs.

It saves each run from parsing and compiling the same rules again. program.py stores the programs, check/reading.py the
trees, and codegen/jit.py and kernels/calling.py the code.

Entries are pickles and machine code, so the cache is used only if the folder is this user's alone. Every entry carries
a checksum and is written by renaming, so a damaged, contended or read-only cache costs nothing but time.
"""

import functools
import hashlib
import os
import pickle
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from .files import replacing

T = TypeVar("T")

MAX_BYTES = 256 << 20
_BLOCK = 4096
"""What an entry is taken to need on disk, beyond its size."""
_CHECKSUM_BYTES = 32
_SECONDS_BETWEEN_TRIMS = 300


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


@functools.cache
def fingerprint(folder: Path) -> str:
    """A digest of the code, grammars, rules and tables under a folder."""
    state = hashlib.sha256(sys.version.encode())
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        for name in sorted(names):
            with open(os.path.join(parent, name), "rb") as file:
                state.update(name.encode() + file.read())
    return state.hexdigest()


@functools.cache
def stamp(folder: Path) -> str:
    """Like `fingerprint`, but from each file's size and times. That is much quicker, and holds on this machine only."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        for name in sorted(names):
            status = os.stat(os.path.join(parent, name))
            found.append((name, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return digest(sys.version, found)


def _folder() -> str:
    folder = os.path.join(os.environ.get("MIRLOG_CACHE") or _default_root(), "code")
    try:
        status = os.stat(folder)
    except FileNotFoundError:
        os.makedirs(folder, 0o700, exist_ok=True)
        status = os.stat(folder)
    if status.st_uid != os.geteuid() or status.st_mode & 0o077:
        raise PermissionError(f"{folder} is open to other users")
    return folder


@functools.cache
def _default_root() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("mirlog")


def _checksum(key: str, payload: bytes) -> bytes:
    return hashlib.sha256(key.encode() + payload).digest()


def load(key: str) -> Any:
    """The value stored under a key, or None."""
    with suppress(OSError):
        with open(path := os.path.join(_folder(), key), "rb", buffering=0) as file:
            data = file.read()
        checksum, payload = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
        if checksum == _checksum(key, payload):
            with suppress(OSError):
                os.utime(path)
            return pickle.loads(payload)
    return None


def store(key: str, value: object) -> None:
    payload = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    with suppress(OSError), replacing(Path(_folder(), key)) as stream:
        os.fchmod(stream.fileno(), 0o600)
        stream.write(_checksum(key, payload) + payload)


def remember(key: str, compute: Callable[[], T]) -> T:
    value: T | None = load(key)
    if value is None:
        value = compute()
        store(key, value)
    return value


def trim_now_and_then() -> None:
    """Trimming looks at every entry, which can take longer than compiling an edit."""
    if not 0 <= time.time() - (load("trimmed") or 0) < _SECONDS_BETWEEN_TRIMS:
        store("trimmed", time.time())
        trim()


def trim() -> None:
    """Drop the entries unused for longest, until the rest fit in `MAX_BYTES`."""
    with suppress(OSError):
        entries = [(entry.stat(), entry.path) for entry in os.scandir(_folder())]
        room = MAX_BYTES
        for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
            room -= status.st_size + _BLOCK
            if room < 0:
                os.unlink(path)
