"""skillpin's tables. Only `skillpin.services` reads and writes them."""

from skillpin_models.accounts import Guess, Identity, Invitation, LoginRequest, SignIn, Token, User
from skillpin_models.agents import (
    Agent,
    AgentEditor,
    AgentRule,
    AgentSkill,
    AgentTeam,
    Note,
    Seat,
    Snapshot,
    SnapshotSet,
    SnapshotSkill,
)
from skillpin_models.audit import AuditEntry
from skillpin_models.base import Base
from skillpin_models.channels import Channel, ChannelMove, ChannelOwner, ChannelPin
from skillpin_models.contents import Blob, Revision, RevisionFile, RevisionTag
from skillpin_models.feeds import ArchiveEntry, Feed
from skillpin_models.forms import Submission
from skillpin_models.jobs import Hold, Job, Process, SyncCount
from skillpin_models.library import DeletedSkill, KeptRevision, LibraryIdentity, RefusedRevision, RetiredName
from skillpin_models.machines import DroppedRevision, HeldRevision, HeldSet, Machine
from skillpin_models.notices import Destination, Notice
from skillpin_models.origins import RevisionOrigin
from skillpin_models.outcomes.levels import ClaimedLevel, Qualification, WorkRole
from skillpin_models.outcomes.tallies import Outcome, RevisionTally, WorkerTally
from skillpin_models.owners import Alias, Membership, Owned, Owner
from skillpin_models.patches import Merge, PatchedRevision
from skillpin_models.review.analysis import AnalysisClaim, Inventory
from skillpin_models.review.attention import Comment, Deferral, FormerName, PulledSkill
from skillpin_models.review.decisions import Proposal, Quarantine, Revocation, Verdict, WithheldRevision
from skillpin_models.review.policy import ExpectedFinding, PolicyDocument
from skillpin_models.review.reading import AdoptedPassage, Reading, ViewedFile
from skillpin_models.review.sign_offs import Assignment, SignOff
from skillpin_models.search import Embedding, MentionCandidates, SearchBucket, SearchDocument, SearchSegment
from skillpin_models.skills import Pin, Rejection, Skill, Summary, Update
from skillpin_models.sources import (
    CodeOwnersFile,
    Collision,
    Credential,
    Deletion,
    FormerSource,
    LastScan,
    Release,
    ScanEntry,
    Source,
)
from skillpin_models.webhooks import Delivery, Webhook

SCHEMA_VERSION = "0022"
"""The newest migration. It stands here so that checking a database does not load Alembic."""

__all__ = [
    "SCHEMA_VERSION",
    "AdoptedPassage",
    "Agent",
    "AgentEditor",
    "AgentRule",
    "AgentSkill",
    "AgentTeam",
    "Alias",
    "AnalysisClaim",
    "ArchiveEntry",
    "Assignment",
    "AuditEntry",
    "Base",
    "Blob",
    "Channel",
    "ChannelMove",
    "ChannelOwner",
    "ChannelPin",
    "ClaimedLevel",
    "CodeOwnersFile",
    "Collision",
    "Comment",
    "Credential",
    "Deferral",
    "DeletedSkill",
    "Deletion",
    "Delivery",
    "Destination",
    "DroppedRevision",
    "Embedding",
    "ExpectedFinding",
    "Feed",
    "FormerName",
    "FormerSource",
    "Guess",
    "HeldRevision",
    "HeldSet",
    "Hold",
    "Identity",
    "Inventory",
    "Invitation",
    "Job",
    "KeptRevision",
    "LastScan",
    "LibraryIdentity",
    "LoginRequest",
    "Machine",
    "Membership",
    "MentionCandidates",
    "Merge",
    "Note",
    "Notice",
    "Outcome",
    "Owned",
    "Owner",
    "PatchedRevision",
    "Pin",
    "PolicyDocument",
    "Process",
    "Proposal",
    "PulledSkill",
    "Qualification",
    "Quarantine",
    "Reading",
    "RefusedRevision",
    "Rejection",
    "Release",
    "RetiredName",
    "Revision",
    "RevisionFile",
    "RevisionOrigin",
    "RevisionTag",
    "RevisionTally",
    "Revocation",
    "ScanEntry",
    "SearchBucket",
    "SearchDocument",
    "SearchSegment",
    "Seat",
    "SignIn",
    "SignOff",
    "Skill",
    "Snapshot",
    "SnapshotSet",
    "SnapshotSkill",
    "Source",
    "Submission",
    "Summary",
    "SyncCount",
    "Token",
    "Update",
    "User",
    "Verdict",
    "ViewedFile",
    "Webhook",
    "WithheldRevision",
    "WorkRole",
    "WorkerTally",
]
