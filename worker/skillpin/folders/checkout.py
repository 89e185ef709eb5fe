"""Help a pulled folder to survive being committed to Git and checked out again."""

import hashlib
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from skillpin.domain.skill.revision import File
from skillpin.domain.skill.tree import basename

_ATTRIBUTES_FILE = ".gitattributes"
_GIT_TIMEOUT = 30
_NOT_A_REPOSITORY = 128
LINE_ENDS_ADVICE = (
    "Git converts line ends unless told not to. Put the line `* -text` into a .gitattributes beside the lock file, "
    "then run `skillpin pull --frozen --force` and commit."
)


def has_crlf(data: bytes) -> bool:
    """Tell whether a file is text with line ends that Git may convert when it is committed."""
    return b"\r\n" in data and b"\0" not in data


def keep_line_ends(root: Path, name: str) -> None:
    """Tell Git, in the .gitattributes of the skills' folder, to commit a skill's bytes as they are."""
    path = root / _ATTRIBUTES_FILE
    rule = f"/{name}/** -text".encode()
    if path.is_symlink():  # Git reads none that is a link, and it could lead anywhere.
        return
    lines = path.read_bytes().splitlines() if path.exists() else []
    if rule not in lines:
        path.write_bytes(b"\n".join([*lines, rule, b""]))


def differs_only_in_line_ends(path: Path, wanted_sha256: str) -> bool:
    """Tell whether a file would be the wanted one with LF, or with CRLF, at the end of every line."""
    if path.is_symlink() or not path.is_file():
        return False
    with_lf = path.read_bytes().replace(b"\r\n", b"\n")
    with_crlf = with_lf.replace(b"\n", b"\r\n")
    return wanted_sha256 in (hashlib.sha256(with_lf).hexdigest(), hashlib.sha256(with_crlf).hexdigest())


def ignored_file_warnings(root: Path, skills: Mapping[str, Sequence[File]]) -> list[str]:
    """Warn of each skill of which Git would commit only a part. One that it ignores altogether is meant to be."""
    paths = [f"{name}/{file.path}" for name, files in skills.items() for file in files]
    ignored = _ignored_by_git(root, paths)
    warnings = []
    for name, files in skills.items():
        left_out = [f"{name}/{file.path}" for file in files if f"{name}/{file.path}" in ignored]
        if 0 < len(left_out) < len(files):
            more = f" and {len(left_out) - 1:,} more" if len(left_out) > 1 else ""
            warnings.append(
                f"A .gitignore makes Git ignore {left_out[0]}{more}, so a clone lacks part of the skill. "
                f"Commit it with `git add --force {root / name}`."
            )
    return warnings


def _ignored_by_git(root: Path, paths: Sequence[str]) -> set[str]:
    """Ask Git which of the paths it ignores. On a machine without Git there are none."""
    if not paths:
        return set()
    with suppress(OSError, subprocess.TimeoutExpired):
        answer = _git(root, "check-ignore", "--stdin", "-z", paths=paths)
        if answer.returncode == _NOT_A_REPOSITORY and any(basename(path) == ".gitignore" for path in paths):
            # The skill's own .gitignore will count as soon as the folder is in a repository.
            with tempfile.TemporaryDirectory() as repository:
                _git(root, "init", "--quiet", "--bare", repository)
                answer = _git(
                    root, "--git-dir", repository, "--work-tree=.", "check-ignore", "--stdin", "-z", paths=paths
                )
        return set(os.fsdecode(answer.stdout).split("\0"))
    return set()


def _git(folder: Path, *arguments: str, paths: Sequence[str] = ()) -> subprocess.CompletedProcess[bytes]:
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    standard_input = b"".join(os.fsencode(path) + b"\0" for path in paths)
    return subprocess.run(command, cwd=folder, input=standard_input, capture_output=True, timeout=_GIT_TIMEOUT)
