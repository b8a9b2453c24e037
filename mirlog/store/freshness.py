"""Finds the files in a database whose originals on disk have changed or gone, so that stale rows are noticed."""

import os
import time
from collections.abc import Sequence
from typing import NamedTuple

from ..api import load_file, uncompressed
from ..engine import Error, content_digest, digest, file_stamp, remember
from .records import StoredFile

_SETTLING_NANOSECONDS = 3 * 10**9
"""File systems round their times, so a file that is younger than this may change again and keep its stamp."""


class Drift(NamedTuple):
    """The stored files whose sources have other content now, and those whose sources are gone."""

    changed: list[StoredFile]
    missing: list[StoredFile]


def drift(files: Sequence[StoredFile]) -> Drift:
    """The content decides. It is read once, and again only after some source's stamp has changed."""
    present = [file for file in files if os.path.isfile(file.source)]
    stamps = [file_stamp(file.source) for file in present]

    def read_digests() -> list[str]:
        return [_source_digest(file) for file in present]

    if any(time.time_ns() - stamp.changed < _SETTLING_NANOSECONDS for stamp in stamps):
        digests = read_digests()
    else:
        digests = remember(digest("sources", [file.location for file in present], stamps), read_digests)
    changed = [file for file, found in zip(present, digests, strict=True) if found != file.sha256]
    return Drift(changed, [file for file in files if file.is_missing])


def _source_digest(file: StoredFile) -> str:
    """A source that cannot be read counts as changed, so that whoever reads it next reports the cause."""
    try:
        return content_digest(uncompressed(load_file(file.source), file.source))
    except Error:
        return ""
