"""The words for jobs."""

from enum import StrEnum


class JobKind(StrEnum):
    SYNC = "sync"
    PREVIEW = "preview"
    CONNECT = "connect"
    EDIT = "edit"
    IMPORT = "import"
    RELINK = "relink"


class Trigger(StrEnum):
    """Most urgent first."""

    MANUAL = "manual"
    WEBHOOK = "webhook"
    SCHEDULE = "schedule"

    @property
    def priority(self) -> int:
        return list(Trigger).index(self)


class JobState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


OPEN_STATES = (JobState.QUEUED, JobState.RUNNING)
