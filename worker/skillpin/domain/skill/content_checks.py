"""Warnings about files that will not work once the skill is apart from its repository."""

import posixpath
import re
from collections.abc import Iterator

from skillpin.domain.common.problems import Problem
from skillpin.domain.skill.tree import parent

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_LINK_UPWARDS = re.compile(rb"\](?:\(|:) ?<?((?:[\w.-]{1,255}/){0,32}\.\./[^\s()<>#]{0,1024})")
_CODE_SPAN = re.compile(rb"`[^`]*`")


def check_content(path: str, data: bytes) -> Iterator[Problem]:
    if data.startswith(_LFS_POINTER):
        message = f"{path} is a Git LFS pointer, and is stored as one. Commit the file itself."
        yield Problem.warning("lfs_pointer", message)
    elif path.lower().endswith(".md") and b"../" in data:
        leaving = (link for link in _links_upwards(data) if _leaves(path, link[1]))
        if first := next(leaving, None):
            more = f" and {others} more" if (others := sum(1 for _ in leaving)) else ""
            message = f"{path} links to {first[1]}{more}, outside the skill. Copy or symlink what it needs."
            yield Problem.warning("link_leaves_skill", message, first[0])


def _leaves(path: str, target: str) -> bool:
    return posixpath.normpath(posixpath.join(parent(path), target)).split("/")[0] == ".."


def _links_upwards(data: bytes) -> Iterator[tuple[int, str]]:
    in_code = False
    for number, line in enumerate(data.splitlines(), start=1):
        if line.lstrip().startswith((b"```", b"~~~")):
            in_code = not in_code
        elif not in_code and b"../" in line:
            for target in _LINK_UPWARDS.findall(_CODE_SPAN.sub(b"", line)):
                yield number, target.decode(errors="replace")
