"""Rewrite a revision as strict clients need it. They silently drop a skill whose frontmatter they cannot read."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import yaml

from skillpin.domain.common.decoding import decode
from skillpin.domain.common.limits import Limits
from skillpin.domain.skill.discovery import manifest_among
from skillpin.domain.skill.frontmatter import Frontmatter, stored_frontmatter
from skillpin.domain.skill.manifest import LONGEST_DESCRIPTION
from skillpin.domain.skill.revision import File
from skillpin.domain.skill.strict_yaml import Node, Reading, as_json, write

MANIFEST = "SKILL.md"
_STRICT_HEAD = re.compile(rb"---\r?\n((?:(?!---)[^\r\n]*+\r?\n)*+)---(?:\r?\n|\Z)")
# YAML 1.1 ends a line at the first three, and 1.2 does not.
_DISPUTED = re.compile("[\x85\u2028\u2029\ufeff]")
# Lines of `key: words`, with no tab. libyaml and PyYAML's own parser differ only on other things.
_PLAIN_LINES = re.compile(r"(?:[a-z][a-z_-]{0,99}: \w[^\0-\x1f]*+\n)*+")
_LINE_END = re.compile(rb"\r+\n?|\n")


class ServedFile(NamedTuple):
    """A file as a client gets it."""

    path: str
    mode: str
    content: bytes


@dataclass(frozen=True)
class Rendition:
    """A revision in the form that strict clients load."""

    files: list[ServedFile]
    frontmatter: dict[str, Any]
    """The served SKILL.md's fields, as YAML 1.2 reads them."""
    description: str


def render(name: str, files: Sequence[File], contents: Mapping[str, bytes], limits: Limits) -> Rendition:
    """Return a revision as it is served under `name`. `contents` is keyed by SHA-256.

    Only SKILL.md can differ from what is stored, and only if it has to.
    """
    path = manifest_among(file.path for file in files)
    stored = next(file for file in files if file.path == path)
    data = contents[stored.sha256]
    manifest = render_manifest(name, stored, data, stored_frontmatter(data, limits))
    others = [ServedFile(file.path, file.mode, contents[file.sha256]) for file in files if file is not stored]
    return replace(manifest, files=sorted([*manifest.files, *others]))


def render_manifest(name: str, stored: File, data: bytes, lenient: Frontmatter) -> Rendition:
    """Return the rendition of a SKILL.md alone, whose content `data` has been read as `lenient`."""
    reading = Reading(lenient.source)
    description = _shortened(str(lenient.fields.get("description", "")).strip() or name)
    fields = reading.fields
    is_loadable = stored.path == MANIFEST and _is_strict(data, lenient, reading)
    if not is_loadable or not _agrees(lenient, fields, name, description):
        fields = {"name": name, "description": description} | _other_fields(lenient, fields)
        data = f"---\n{write(fields)}---\n".encode() + _body(data, lenient)
    return Rendition([ServedFile(MANIFEST, stored.mode, data)], as_json(fields), description)


def _is_strict(data: bytes, lenient: Frontmatter, reading: Reading) -> bool:
    """Tell whether every parser finds and reads the frontmatter as it is stored."""
    head = _STRICT_HEAD.match(data)
    if not head or lenient.warnings or not reading.portable or _DISPUTED.search(lenient.source):
        return False
    stored_yaml = head[1].replace(b"\r\n", b"\n")
    return stored_yaml == lenient.source.encode() and _is_indented(lenient)


def _is_indented(lenient: Frontmatter) -> bool:
    """Tell whether every value's further lines are indented. PyYAML does without that, and YAML 1.2 does not."""
    keys = set(lenient.lines.values())
    lines = enumerate(lenient.source.split("\n"), 2)
    return all(number in keys or not line or line.startswith((" ", "#", "- ")) for number, line in lines)


def _agrees(lenient: Frontmatter, fields: dict[str, Node], name: str, description: str) -> bool:
    """Tell whether YAML 1.1 and 1.2 both read this name and this description."""
    try:
        older = yaml.load(lenient.source, _loader_for(lenient.source))
    except Exception:  # Besides its own errors, PyYAML lets those of dates and numbers through.
        return False
    written = fields.get("description")
    if not isinstance(written, str) or written.strip() != description or _length(written) > LONGEST_DESCRIPTION:
        return False
    return bool(fields.get("name") == older.get("name") == name and older.get("description") == written)


def _loader_for(source: str) -> Any:
    """Return the loader that clients use, or one that is ten times quicker where it is known to read the same."""
    if _PLAIN_LINES.fullmatch(source):
        return getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return yaml.SafeLoader


def _other_fields(lenient: Frontmatter, fields: dict[str, Node]) -> dict[str, Node]:
    """Return the fields besides name and description, under the keys that skillpin reads: `Tags` is `tags`."""
    keyed = {key if key in lenient.fields else key.lower(): value for key, value in fields.items()}
    return {key: value for key, value in keyed.items() if key not in ("name", "description")}


def _body(data: bytes, lenient: Frontmatter) -> bytes:
    """Return the body in UTF-8. If it is stored so, these are the stored bytes, with their line ends."""
    if decode(data).encoding != "utf-8":
        return lenient.body.encode()
    if not lenient.body:
        return b""
    starts = [0, *(end.end() for end in _LINE_END.finditer(data))]
    return data[starts[-1 - lenient.body.count("\n")] :]


def _length(text: str) -> int:
    """Return a text's length as JavaScript counts it, in UTF-16 units."""
    return len(text.encode("utf-16-le")) // 2


def _shortened(text: str) -> str:
    if _length(text) <= LONGEST_DESCRIPTION:
        return text
    return text.encode("utf-16-le")[: 2 * (LONGEST_DESCRIPTION - 1)].decode("utf-16-le", "ignore").rstrip() + "…"
