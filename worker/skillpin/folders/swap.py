"""Put one folder in the place of another, with no moment at which neither is there."""

import ctypes
import os
from pathlib import Path

_AT_FDCWD = -100
_EXCHANGE = 2  # RENAME_EXCHANGE on Linux, RENAME_SWAP on macOS.


def swap(new: Path, target: Path) -> None:
    """Move the folder `new` to `target`. What was at `target` ends up in the parent of `new`."""
    if not os.path.lexists(target):
        new.rename(target)
    elif not _exchange(os.fsencode(new), os.fsencode(target)):
        # Some file systems, such as NFS, cannot exchange. The folder is then briefly absent, never mixed.
        aside = target.rename(new.with_name(f".{new.name}"))
        try:
            new.rename(target)
        except OSError:
            aside.rename(target)
            raise


def _exchange(one: bytes, other: bytes) -> bool:
    """Exchange two paths atomically, and tell whether the system could."""
    libc = ctypes.CDLL(None)
    if hasattr(libc, "renameat2"):
        return bool(libc.renameat2(_AT_FDCWD, one, _AT_FDCWD, other, _EXCHANGE) == 0)
    return hasattr(libc, "renamex_np") and libc.renamex_np(one, other, _EXCHANGE) == 0
