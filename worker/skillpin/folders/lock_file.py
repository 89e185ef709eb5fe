"""The lock file: which revisions a folder should hold. The same set always gives the same bytes."""

import json
from pathlib import Path

from skillpin.domain.common.json_values import plain
from skillpin.domain.outlets.delivery import MALFORMED, ServedSet, read_skill
from skillpin.errors import Refusal
from skillpin.folders.writing import replace_file

LOCK_FILE = "skillpin.lock"
_VERSION = 1


def read_lock(directory: Path) -> ServedSet:
    path = directory / LOCK_FILE
    try:
        return parse_lock(path.read_bytes(), path)
    except (FileNotFoundError, NotADirectoryError):
        raise Refusal("lock_not_found", f"There is no {path}. `skillpin pull` without --frozen writes one.") from None


def parse_lock(content: bytes, path: Path) -> ServedSet:
    try:
        data = json.loads(content)
        if data["version"] != _VERSION:
            raise ValueError(f"this release of skillpin reads only version {_VERSION}")
        skills = [read_skill(skill) for skill in data["skills"]]
        if len({skill.name for skill in skills}) < len(skills):
            raise ValueError("a skill is listed twice")
        library, agent = (None if data[key] is None else str(data[key]) for key in ("library", "agent"))
        return ServedSet(skills, library, agent)
    except MALFORMED as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise Refusal("invalid_lock", f"{path} is damaged: {cause}. Restore it, or delete it and pull.") from None


def write_lock(directory: Path, served: ServedSet) -> None:
    replace_file(directory / LOCK_FILE, format_lock(served))


def format_lock(served: ServedSet) -> bytes:
    skills = [
        {"name": skill.name, "digest": skill.digest, "origin": skill.origin, "files": skill.files}
        for skill in sorted(served.skills, key=lambda skill: skill.name)
    ]
    data = {"version": _VERSION, "library": served.library, "agent": served.agent, "skills": skills}
    return f"{json.dumps(plain(data), indent=2)}\n".encode()
