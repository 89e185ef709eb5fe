"""The kinds, triggers and states of background jobs."""

from enum import StrEnum


class JobKind(StrEnum):
    """What a job does with its source."""

    SYNC = "sync"
    PREVIEW = "preview"
    CONNECT = "connect"
    EDIT = "edit"
    IMPORT = "import"
    RELINK = "relink"


class Trigger(StrEnum):
    """What started a job. The most urgent trigger is listed first."""

    MANUAL = "manual"
    WEBHOOK = "webhook"
    SCHEDULE = "schedule"

    @property
    def priority(self) -> int:
        """Return the trigger's place in the queue, where a lower number runs sooner."""
        return list(Trigger).index(self)


class JobState(StrEnum):
    """How far a job has come."""

    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


OPEN_STATES = (JobState.QUEUED, JobState.RUNNING)
