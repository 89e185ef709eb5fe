"""Responses that a browser saves as files. It shows and runs none of them."""

from collections.abc import Iterator
from urllib.parse import quote

from fastapi import Response
from fastapi.responses import StreamingResponse

from skillpin.domain.common.json_values import plain
from skillpin.domain.common.spreadsheet import as_csv
from skillpin.domain.common.text import visible
from skillpin.domain.outlets.evidence import EvidenceFormat
from skillpin.domain.skill.tree import basename
from skillpin.services.core.access import Actor
from skillpin.services.core.audit import AuditFilter, AuditView, list_entries
from skillpin.services.core.paging import Window
from skillpin.services.core.workspace import Workspace
from skillpin.services.outlets.evidence import export_evidence

_ROWS_AT_ONCE = 2000
_EVIDENCE_FILES = {
    EvidenceFormat.CSV: ("evidence.csv", "text/csv"),
    EvidenceFormat.CYCLONEDX: ("evidence.cdx.json", "application/vnd.cyclonedx+json"),
}


def attachment(path: str, data: bytes, media_type: str = "application/octet-stream") -> Response:
    """Send `data` as a download that is named after the last part of `path`."""
    return Response(data, media_type=media_type, headers=_headers(basename(path)))


def audit_csv(workspace: Workspace, actor: Actor, audit_filter: AuditFilter) -> Response:
    """Stream the matching audit entries as CSV."""
    first = list_entries(workspace, actor, audit_filter, Window(_ROWS_AT_ONCE))  # Any refusal comes before the headers.

    def chunks() -> Iterator[str]:
        page = first
        yield as_csv([list(AuditView.__dataclass_fields__)])
        while True:
            yield as_csv([list(plain(entry).values()) for entry in page])
            if not page.next_cursor:
                return
            page = list_entries(workspace, actor, audit_filter, Window(_ROWS_AT_ONCE, page.next_cursor))

    return StreamingResponse(chunks(), media_type="text/csv", headers=_headers("audit.csv"))


def evidence_file(workspace: Workspace, actor: Actor, format: EvidenceFormat) -> Response:
    """Send the evidence for an audit as a download."""
    name, media_type = _EVIDENCE_FILES[format]
    return attachment(name, export_evidence(workspace, actor, format).encode(), media_type)


def _headers(name: str) -> dict[str, str]:
    return {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(visible(name), safe='')}",
        "Content-Security-Policy": "default-src 'none'; sandbox",
    }
