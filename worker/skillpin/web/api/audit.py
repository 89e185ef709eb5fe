"""Routes that read the audit log."""

from typing import Annotated

from fastapi import Depends, Response

from skillpin.services.core.audit import AuditFilter, AuditView, list_entries
from skillpin.services.core.paging import Page
from skillpin.web.api.routing import Call, Paging, Routes, download
from skillpin.web.downloads import audit_csv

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
