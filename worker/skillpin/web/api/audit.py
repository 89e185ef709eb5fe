"""Routes that read the audit log."""

from typing import Annotated

from fastapi import Depends, Response

from skillpin.domain.outlets.evidence import EvidenceFormat
from skillpin.services.core.audit import AuditFilter, AuditView, list_entries
from skillpin.services.core.paging import Page
from skillpin.web.api.routing import Call, Paging, Routes, download
from skillpin.web.downloads import audit_csv, evidence_file

routes = Routes("Audit")

Filters = Annotated[AuditFilter, Depends()]


@routes("GET /audit", key="entries")
def list_audit_entries(call: Call, window: Paging, audit_filter: Filters) -> Page[AuditView]:
    """List audit entries, newest first. `since` and `until` are days in UTC, and both are included."""
    return list_entries(call.workspace, call.actor, audit_filter, window)


@routes("GET /audit.csv", **download("text/csv"))
def export_audit(call: Call, audit_filter: Filters) -> Response:
    """Download every entry that matches as CSV."""
    return audit_csv(call.workspace, call.actor, audit_filter)


@routes("GET /evidence.csv", **download("text/csv"))
def export_evidence_as_csv(call: Call) -> Response:
    """Download every served skill as CSV, with its digest, origin, commit, licence, powers and approval."""
    return evidence_file(call.workspace, call.actor, EvidenceFormat.CSV)


@routes("GET /evidence.cdx.json", **download("application/vnd.cyclonedx+json"))
def export_evidence_as_cyclonedx(call: Call) -> Response:
    """Download the same as a CycloneDX 1.6 bill of materials."""
    return evidence_file(call.workspace, call.actor, EvidenceFormat.CYCLONEDX)
