"""Sets the permissions of the files that we write, so that private input does not leak through them.

An output holds parts of its inputs, so it is closed to its group and to other users unless they can read all of those.
A file that replaces another first takes over that one's owner, group and mode.
"""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_READ = stat.S_IROTH
_SEARCH = stat.S_IXOTH
_ACCESS_LIST = "system.posix_acl_access"


class Audience:
    """Those who can read all the `sources` of a `target`. Sources that are not regular files set no limit."""

    def __init__(self, sources: Iterable[str | os.PathLike[str]], target: Path) -> None:
        self.new_mode = 0o666
        """For a new target, before the umask."""
        self._is_public = True
        self._groups: set[int | None] = set()
        """For each source that is not public, the group that can read it, or None if none can."""
        files = {Path(path) for path in map(os.path.realpath, sources) if os.path.isfile(path)}
        for file in files:
            self.new_mode &= file.stat().st_mode | stat.S_IRWXU
            self._pass_through(file, _READ)
        # A folder that holds the target too closes both alike.
        folders = {folder for file in files for folder in file.parents}.difference(target.parents)
        for folder in folders:
            self._pass_through(folder, _SEARCH)

    def _pass_through(self, path: Path, permission: int) -> None:
        """Narrow the audience to those who have a permission on a path. `permission` is the bit for other users."""
        status = path.stat()
        if status.st_mode & permission:
            return
        self._is_public = False
        self.new_mode &= ~stat.S_IRWXO
        if status.st_mode & (permission << 3) and not _has_access_list(path):
            self._groups.add(status.st_gid)
        else:
            self._groups.add(None)
            self.new_mode &= ~stat.S_IRWXG

    def restrict(self, path: Path) -> None:
        """Close a file to its group and to other users, unless they can read all the sources."""
        if self._is_public:
            return
        status = path.stat()
        closed = stat.S_IRWXO
        if self._groups != {status.st_gid} or _has_access_list(path):
            closed |= stat.S_IRWXG
        if status.st_mode & closed:
            path.chmod(stat.S_IMODE(status.st_mode) & ~closed)


def _has_access_list(path: Path) -> bool:
    """With an ACL, the mode's bits for the group are only a mask, and do not tell who is let in."""
    with suppress(OSError, AttributeError):  # Only Linux has this call, and not on every file system.
        return _ACCESS_LIST in os.listxattr(path)
    return False


def inherit_access(new: Path, old: Path) -> None:
    """Give a file the owner, group, mode and ACL of the one that it will replace, as far as this user may."""
    import shutil

    status = old.stat()
    for owner in ((-1, status.st_gid), (status.st_uid, -1)):
        with suppress(OSError):
            os.chown(new, *owner)
    if _has_access_list(new):  # It comes from the folder.
        os.removexattr(new, _ACCESS_LIST)
    shutil.copystat(old, new)
    os.utime(new)
    if new.stat().st_gid != status.st_gid:
        Audience([old], old).restrict(new)
