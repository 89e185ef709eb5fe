"""Jobs and the schedule, turned by hand: the same services that the scheduler and the workers call."""

from datetime import UTC, datetime

from sqlalchemy import update

from skillpin.services.jobs import upkeep
from skillpin.services.jobs.dispatch import dispatch
from skillpin.services.jobs.execution import run_job
from skillpin_models import Source

LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)


class Crank:
    def __init__(self, workspace):
        self.workspace = workspace

    def set(self, table, **values):
        """This is how time passes here."""
        with self.workspace.db.write() as session:
            session.execute(update(table).values(**values))

    def claim_all(self):
        self.set(Source, next_sync_at=LONG_AGO)
        upkeep.claim_due(self.workspace)

    def dispatch(self):
        return [message.job for message in dispatch(self.workspace)]

    def run(self, job):
        return [message.job for message in run_job(self.workspace, job, "test")]

    def drain(self):
        """Returns the jobs in the order in which they ran."""
        ran, waiting = [], self.dispatch()
        while waiting:
            ran.append(waiting.pop(0))
            waiting += self.run(ran[-1])
        return ran
