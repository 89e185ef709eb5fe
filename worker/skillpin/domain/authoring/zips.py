"""Read a skill from a zip archive."""

import io
import stat
import zipfile
import zlib
from contextlib import suppress
from functools import partial

from skillpin.domain.authoring.draft import Draft, ListedFile, draft_of, unusable
from skillpin.domain.common.limits import Limits
from skillpin.domain.common.text import visible

_ENCRYPTED = 1
_UTF8_NAMES = 1 << 11
_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OverflowError, ValueError)


def read_zip(data: bytes, name: str, limits: Limits, origin: str = "the archive") -> Draft:
    """Return the skill `name` that an archive holds. `origin` names the archive in messages."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            listing = [
                ListedFile(_path_of(entry), entry.file_size, _is_executable(entry), partial(_read, archive, entry))
                for entry in archive.infolist()
                if not entry.filename.endswith(("/", "\\"))
            ]
            return draft_of(listing, name, origin, limits)
    except _DAMAGED:
        raise unusable(f"Cannot read {origin}: it is no zip file, or is damaged. Zip the skill's folder.") from None


def _path_of(entry: zipfile.ZipInfo) -> str:
    path = entry.filename
    if not entry.flag_bits & _UTF8_NAMES:
        with suppress(UnicodeError):  # macOS writes UTF-8, and does not say so.
            path = path.encode("cp437").decode()
    parts = path.replace("\\", "/").split("/")  # Windows PowerShell writes backslashes.
    return "/".join(part for part in parts if part not in ("", "."))


def _is_executable(entry: zipfile.ZipInfo) -> bool | None:
    """Return None for an archive that records no modes, as those of Windows."""
    mode = entry.external_attr >> 16
    if mode & stat.S_IXUSR:
        return True
    return False if stat.S_ISREG(mode) else None


def _read(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    path = visible(entry.filename[:200])
    if stat.S_ISLNK(entry.external_attr >> 16):
        raise unusable(f"{path} is a symlink. Zip the file that it leads to.")
    if entry.flag_bits & _ENCRYPTED:
        raise unusable(f"{path} is encrypted. Zip the folder without a password.")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise unusable(f"{path} is compressed in an uncommon way. Zip the folder with the usual method, deflate.")
    with archive.open(entry) as content:
        return content.read(entry.file_size + 1)  # Never more than was declared, whatever it would unpack to.
