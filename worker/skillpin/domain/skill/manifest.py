"""Read a skill's name and description from its SKILL.md."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass

from skillpin.domain.common.limits import Limits
from skillpin.domain.common.names import LONGEST_NAME, library_name
from skillpin.domain.common.problems import Invalid, Problem
from skillpin.domain.skill.frontmatter import Frontmatter, read_frontmatter
from skillpin.domain.skill.levels import HIGHEST_LEVEL, read_level, written_claim
from skillpin.domain.skill.tags import tag_keys

LONGEST_DESCRIPTION = 1024
_ACCENTS = re.compile("[\u0300-\u036f]")
_HASH_LENGTH = 6
_LONGEST_VERSION = 100


@dataclass(frozen=True)
class Manifest:
    """What a SKILL.md says of its skill. An error among the problems makes it invalid, though it may have a name."""

    name: str | None
    description: str
    problems: tuple[Problem, ...]
    former_name: str | None = None
    """The other name that version 0.1.0 made of this file, and under which the skill may be stored."""
    version: str | None = None
    tags: tuple[str, ...] = ()


def read_manifest(data: bytes, folder: str, repository: str, limits: Limits) -> Manifest:
    """Read a SKILL.md. `folder` is the name of the skill's folder, which is empty at the root of `repository`."""
    name = None
    former_name = None
    description = ""
    version = None
    tags: tuple[str, ...] = ()
    problems: list[Problem] = []
    try:
        frontmatter = read_frontmatter(data, limits)
        problems += frontmatter.warnings
        name = _name(frontmatter, folder, repository, problems)
        former_name = _former_name(frontmatter, folder or repository)
        description = _description(frontmatter, problems)
        version = version_of(frontmatter)
        tags = tag_keys(frontmatter)
        problems += _internal_mark(frontmatter)
        problems += _unreadable_level(frontmatter)
    except Invalid as invalid:
        problems.insert(0, invalid.problem)
    return Manifest(name, description, tuple(problems), None if former_name == name else former_name, version, tags)


def version_of(frontmatter: Frontmatter) -> str | None:
    """Read `version`, or else `metadata.version`, where the specification puts it."""
    for fields in (frontmatter.fields, frontmatter.fields.get("metadata")):
        version = fields.get("version") if isinstance(fields, dict) else None
        if version and isinstance(version, str):
            return version[:_LONGEST_VERSION]
    return None


def _name(frontmatter: Frontmatter, folder: str, repository: str, problems: list[Problem]) -> str:
    """Return the skill's name in the library: from `name:` if that has Latin letters or digits, else the folder's."""
    value = frontmatter.fields.get("name", "")
    line = frontmatter.lines.get("name", 1)
    written = value.strip() if isinstance(value, str) else str(value)
    own_name = _normalize(written) if isinstance(value, str) else None
    name = own_name or _normalize(folder or repository) or _with_hash("skill", written or folder or repository)
    rule = f"1 to {LONGEST_NAME} of a-z, 0-9 and inner hyphens"
    if not name:
        raise Invalid("invalid_name", f"Neither `name:` nor the folder gives a name. Write one of {rule}.", line)
    if not written:
        message = f"There is no name, so the folder's serves. Add `name: {name}`."
        problems.append(Problem.warning("no_name", message, line))
    elif name != written:
        message = f"A name is {rule}, so {written[:100]!r} is read as {name}."
        problems.append(Problem.warning("name_normalized", message, line))
    if own_name and folder and own_name != _normalize(folder):
        message = f"The name {own_name} differs from its folder, {folder}. Rename one of the two."
        problems.append(Problem.warning("name_mismatch", message, line))
    return name


def _normalize(text: str) -> str | None:
    """Make a library name of any text, in such a way that names which mean different things stay different."""
    folded = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()
    folded = re.sub(r"(?<=[a-z])\+\+", "pp", folded)
    folded = re.sub(r"(?<=\b[a-z])#", "sharp", folded)
    name = library_name(folded)
    return name and (_with_hash(name, text) or name)


def _with_hash(name: str, text: str) -> str | None:
    """Append a hash of `text` to `name` if the text has letters that a library name cannot hold. Else return None."""
    without_accents = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()
    if not any(character.isalnum() and not character.isascii() for character in without_accents):
        return None
    words = re.sub(r"[-_\s]+", "-", unicodedata.normalize("NFKC", text).casefold())
    suffix = hashlib.sha256(words.encode(errors="replace")).hexdigest()[:_HASH_LENGTH]
    stem = name[: LONGEST_NAME - _HASH_LENGTH - 1].rstrip("-")
    return f"{stem}-{suffix}"


def _former_name(frontmatter: Frontmatter, folder: str) -> str | None:
    """Return the name as version 0.1.0 read it: with any comment, and without any letter outside a-z."""
    value = frontmatter.fields.get("name")
    if not isinstance(value, str):
        return library_name(folder)
    rest_of_line = frontmatter.line_of("name").partition(":")[2].strip()
    if rest_of_line.removeprefix(value).lstrip().startswith("#"):
        value = rest_of_line
    return library_name(value) or library_name(folder)


def _internal_mark(frontmatter: Frontmatter) -> list[Problem]:
    """Report `metadata.internal`, with which authors hide a skill from other installers."""
    metadata = frontmatter.fields.get("metadata")
    if not isinstance(metadata, dict) or str(metadata.get("internal")).lower() not in ("true", "yes"):
        return []
    message = "Its author marked it internal, so it may work only in its own repository. Exclude it if so."
    return [Problem("internal", "info", message, frontmatter.lines["metadata"])]


def _unreadable_level(frontmatter: Frontmatter) -> list[Problem]:
    """Report a `skill` and a `level` that claim nothing, since outcomes would then give no level."""
    written = written_claim(frontmatter.fields)
    if not written or read_level(*written):
        return []
    message = f"This claims no level. Give `skill` a short text, and `level` a whole number from 1 to {HIGHEST_LEVEL}."
    line = frontmatter.lines.get("level") or frontmatter.lines["metadata"]
    return [Problem("unreadable_level", "info", message, line)]


def _description(frontmatter: Frontmatter, problems: list[Problem]) -> str:
    value = frontmatter.fields.get("description", "")
    line = frontmatter.lines.get("description", 1)
    if not isinstance(value, str):
        raise Invalid("no_description", "The description is a list or a mapping. Put its text in quotes.", line)
    description = value.strip()
    if not description:
        message = "There is no description. Add a `description:` line that says when to use the skill."
        raise Invalid("no_description", message, line)
    if len(description) > LONGEST_DESCRIPTION:
        message = (
            f"The description has {len(description):,} characters, and some agents drop a skill "
            f"with more than {LONGEST_DESCRIPTION:,}. Shorten it."
        )
        problems.append(Problem.warning("long_description", message, line))
    return description
