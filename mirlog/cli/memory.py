"""Tells glibc's allocator to keep freed memory, which spares a command page faults as it goes through many files.

group.py does this at the start of every command. Each evaluation of the rules builds large tables and frees them.
"""

import ctypes

_TRIM_THRESHOLD = -1
_MMAP_THRESHOLD = -3
"""The numbers of these parameters of glibc's `mallopt`."""

_KEPT_BYTES = 256 << 20
_LARGEST_KEPT_BLOCK = 32 << 20


def reuse_freed_memory() -> None:
    """Every round makes and frees columns of some megabytes. Handing those back to the system costs page faults."""
    if mallopt := getattr(ctypes.pythonapi, "mallopt", None):
        mallopt(_MMAP_THRESHOLD, _LARGEST_KEPT_BLOCK)
        mallopt(_TRIM_THRESHOLD, _KEPT_BYTES)
