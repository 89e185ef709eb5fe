"""Responses that a browser saves as files. It shows and runs none of them."""

import csv
import io
import re
from collections.abc import Iterator
from urllib.parse import quote

from fastapi import Response
from fastapi.responses import StreamingResponse

from skillpin.domain.common.json_values import plain
from skillpin.domain.common.text import visible
from skillpin.domain.skill.tree import basename
from skillpin.services.core.access import Actor
from skillpin.services.core.audit import AuditFilter, AuditView, list_entries
from skillpin.services.core.paging import Window
from skillpin.services.core.workspace import Workspace

_ROWS_AT_ONCE = 2000
# Where a spreadsheet may take a cell to begin, whichever separator its locale expects.
_FORMULA = re.compile(r"(?:^|(?<=;))(?=[\s\"]{0,99}[=+\-@\uff1d\uff0b\uff0d\uff20])|^(?=\s)")


def attachment(path: str, data: bytes, media_type: str = "application/octet-stream") -> Response:
    """Send `data` as a download that is named after the last part of `path`."""
    return Response(data, media_type=media_type, headers=_headers(basename(path)))


def audit_csv(workspace: Workspace, actor: Actor, audit_filter: AuditFilter) -> Response:
    """Stream the matching audit entries as CSV."""
    first = list_entries(workspace, actor, audit_filter, Window(_ROWS_AT_ONCE))  # Any refusal comes before the headers.

    def chunks() -> Iterator[str]:
        page = first
        yield _csv([list(AuditView.__dataclass_fields__)])
        while True:
            yield _csv([list(plain(entry).values()) for entry in page])
            if not page.next_cursor:
                return
            page = list_entries(workspace, actor, audit_filter, Window(_ROWS_AT_ONCE, page.next_cursor))

    return StreamingResponse(chunks(), media_type="text/csv", headers=_headers("audit.csv"))


def _csv(rows: list[list[object]]) -> str:
    """Format rows as CSV. A quote goes before anything that a spreadsheet would run as a formula."""
    cells = [[_FORMULA.sub("'", visible("" if cell is None else str(cell))) for cell in row] for row in rows]
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(cells)
    return text.getvalue()


def _headers(name: str) -> dict[str, str]:
    return {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(visible(name), safe='')}",
        "Content-Security-Policy": "default-src 'none'; sandbox",
    }
