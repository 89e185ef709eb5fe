"""The evidence for an audit: every served skill, as CSV and as a CycloneDX bill of materials."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from enum import StrEnum
from typing import Any

from skillpin.domain.common.json_values import plain
from skillpin.domain.common.spreadsheet import as_csv
from skillpin.domain.skill.spdx import UNKNOWN


class EvidenceFormat(StrEnum):
    """The formats in which the evidence is written."""

    CSV = "csv"
    CYCLONEDX = "cyclonedx"


@dataclass(frozen=True)
class Evidence:
    """What is on record about one served skill."""

    name: str
    digest: str
    origin: str
    """The repository's host and path, or `local`."""
    path: str | None
    commit: str | None
    licence: str
    licence_stated_in: str | None
    powers: list[str]
    """Each is a kind, followed by its target if it has one."""
    owner: str | None
    approved_by: str
    approved_at: datetime
    approval: str
    """The act that set the pin, such as `import`, `adopt` or `rollback`."""
    reason: str | None
    signed_off_by: list[str]
    patched_from: str | None
    """The revision that the commit holds, if the pin is that with a patch on top."""


def write_evidence(skills: Sequence[Evidence], format: EvidenceFormat, at: datetime) -> str:
    """Return the document, as it stood at the time `at`."""
    if format == EvidenceFormat.CSV:
        header = [field.name for field in fields(Evidence)]
        return as_csv([header, *([_cell(value) for value in plain(skill).values()] for skill in skills)])
    document = {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {"timestamp": plain(at), "tools": {"components": [{"type": "application", "name": "skillpin"}]}},
        "components": [_component(skill) for skill in skills],
    }
    return json.dumps(document, indent=2) + "\n"


def _cell(value: object) -> object:
    return ", ".join(value) if isinstance(value, list) else value


def _component(skill: Evidence) -> dict[str, Any]:
    """Describe a skill in CycloneDX's own fields, and give the rest as properties."""
    licence = {"license": {"name": UNKNOWN}} if skill.licence == UNKNOWN else {"expression": skill.licence}
    properties = [
        {"name": f"skillpin:{name}", "value": each}
        for name, value in plain(skill).items()
        if name not in ("name", "digest", "licence") and value is not None
        for each in (value if isinstance(value, list) else [value])
    ]
    return {
        "type": "library",
        "bom-ref": skill.name,
        "name": skill.name,
        "version": skill.digest,
        "hashes": [{"alg": "SHA-256", "content": skill.digest.removeprefix("sha256:")}],
        "licenses": [licence],
        "properties": properties,
    }
