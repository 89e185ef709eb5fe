"""The audit log's page and its export."""

from datetime import date

from fastapi import APIRouter, Response

from skillpin.domain.outlets.evidence import EvidenceFormat
from skillpin.errors import UsageError
from skillpin.services.core.audit import AuditFilter, list_entries, recorded_actions
from skillpin.web.downloads import audit_csv, evidence_file
from skillpin.web.pages.core.visit import SignedIn, Visit

router = APIRouter()


@router.get("/audit")
def audit_page(visit: SignedIn) -> Response:
    """List the audit entries that match the filters, newest first."""
    entries = list_entries(visit.workspace, visit.actor, _audit_filter(visit), visit.window)
    return visit.render("admin/audit.html", entries=entries, actions=recorded_actions(visit.workspace, visit.actor))


@router.get("/audit.csv")
def export(visit: SignedIn) -> Response:
    """Download the audit entries that match the filters as CSV."""
    return audit_csv(visit.workspace, visit.actor, _audit_filter(visit))


@router.get("/evidence.csv")
def evidence_as_csv(visit: SignedIn) -> Response:
    """Download every served skill as CSV."""
    return evidence_file(visit.workspace, visit.actor, EvidenceFormat.CSV)


@router.get("/evidence.cdx.json")
def evidence_as_cyclonedx(visit: SignedIn) -> Response:
    """Download every served skill as CycloneDX."""
    return evidence_file(visit.workspace, visit.actor, EvidenceFormat.CYCLONEDX)


def _audit_filter(visit: Visit) -> AuditFilter:
    given = {name: visit.query.get(name, "").strip() for name in AuditFilter.__dataclass_fields__}
    try:
        since = date.fromisoformat(given["since"]) if given["since"] else None
        until = date.fromisoformat(given["until"]) if given["until"] else None
    except ValueError:
        raise UsageError("A day is written like 2026-03-05.") from None
    return AuditFilter(given["skill"], given["source"], given["actor"], given["action"], since, until)
