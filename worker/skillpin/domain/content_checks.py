"""Warnings about files that will not work once the skill is apart from its repository."""

import posixpath
import re
from collections.abc import Iterator

from skillpin.domain.problems import Problem
from skillpin.domain.tree import parent

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_LINK_UPWARDS = re.compile(rb"\](?:\(|:) ?<?((?:[\w.-]{1,255}/){0,32}\.\./[^\s()<>#]{0,1024})")
_CODE_SPAN = re.compile(rb"`[^`]*`")


def check_content(path: str, data: bytes) -> Iterator[Problem]:
    if data.startswith(_LFS_POINTER):
        message = f"{path} is a Git LFS pointer, and is stored as one. Commit the file itself."
        yield Problem.warning("lfs_pointer", message)
    elif path.lower().endswith(".md") and b"../" in data:
        for line, target in _links_upwards(data):
            if posixpath.normpath(posixpath.join(parent(path), target)).split("/")[0] == "..":
                message = f"{path} links to {target}, outside the skill. Copy or symlink it into the skill."
                yield Problem.warning("link_leaves_skill", message, line)


def _links_upwards(data: bytes) -> Iterator[tuple[int, str]]:
    in_code = False
    for number, line in enumerate(data.splitlines(), start=1):
        if line.lstrip().startswith((b"```", b"~~~")):
            in_code = not in_code
        elif not in_code and b"../" in line:
            for target in _LINK_UPWARDS.findall(_CODE_SPAN.sub(b"", line)):
                yield number, target.decode(errors="replace")
