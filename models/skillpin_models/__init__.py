"""skillpin's tables. Only `skillpin.services` reads and writes them."""

from skillpin_models.audit import AuditEntry
from skillpin_models.base import Base
from skillpin_models.contents import Blob, Revision, RevisionFile
from skillpin_models.jobs import Hold, Job, Process, SyncCount
from skillpin_models.skills import Pin, Rejection, Skill, Update
from skillpin_models.sources import Credential, Deletion, LastScan, Source
from skillpin_models.webhooks import Delivery, Webhook

SCHEMA_VERSION = "0001"
"""The newest migration. It stands here so that checking a database does not load Alembic."""

__all__ = [
    "SCHEMA_VERSION",
    "AuditEntry",
    "Base",
    "Blob",
    "Credential",
    "Deletion",
    "Delivery",
    "Hold",
    "Job",
    "LastScan",
    "Pin",
    "Process",
    "Rejection",
    "Revision",
    "RevisionFile",
    "Skill",
    "Source",
    "SyncCount",
    "Update",
    "Webhook",
]
