"""The audit log."""

from datetime import date

from fastapi import APIRouter, Response

from skillpin.errors import UsageError
from skillpin.services.core.audit import AuditFilter, list_entries
from skillpin.web.downloads import audit_csv
from skillpin.web.pages.core.visit import SignedIn, Visit

router = APIRouter()


@router.get("/audit")
def audit_page(visit: SignedIn) -> Response:
    return visit.render(
        "admin/audit.html", entries=list_entries(visit.workspace, visit.actor, _trail(visit), visit.window)
    )


@router.get("/audit.csv")
def export(visit: SignedIn) -> Response:
    return audit_csv(visit.workspace, visit.actor, _trail(visit))


def _trail(visit: Visit) -> AuditFilter:
    given = {name: visit.query.get(name, "").strip() for name in AuditFilter.__dataclass_fields__}
    try:
        since, until = (date.fromisoformat(day) if day else None for day in (given["since"], given["until"]))
    except ValueError:
        raise UsageError("A day is written like 2026-03-05.") from None
    return AuditFilter(given["skill"], given["source"], given["actor"], given["action"], since, until)
