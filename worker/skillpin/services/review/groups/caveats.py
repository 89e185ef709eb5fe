"""What the queue must say of a waiting revision besides its content, such as its gates or an earlier rejection."""

from collections.abc import Collection
from functools import cached_property

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common.limits import Limits
from skillpin.domain.sync.report import Fault
from skillpin.services.core.access import Actor
from skillpin.services.library.rollout.revoked import revocation_notes
from skillpin.services.review.checks.status import blocks_of
from skillpin.services.review.deferrals.rows import HAS_DEFERRAL
from skillpin.services.review.quarantine_notes import QuarantineNote, quarantine_notes
from skillpin.services.review.reading.earlier import Rejected, last_rejections
from skillpin.services.review.reading.folds import Change
from skillpin.services.review.releases.changes import release_warnings
from skillpin.services.review.sign_offs.tallies import Tally, tallies_of
from skillpin_models import Skill

_ONCE_DEFERRED = select(Skill.name).where(HAS_DEFERRAL)


class Caveats:
    """The caveats that one transaction has read, by skill. Grouping and listing share them, so each is read once."""

    def __init__(self, session: Session, limits: Limits) -> None:
        self._session = session
        self._limits = limits
        self.blocks: dict[str, list[Fault]] = {}
        """Those that are the same for every reviewer. Missing sign-offs are in `tallies`."""
        self.tallies: dict[str, Tally] = {}
        self.quarantines: dict[str, QuarantineNote] = {}
        self.release_warnings: dict[str, list[str]] = {}

    @cached_property
    def rejections(self) -> dict[str, Rejected]:
        """The last rejection of each skill that has a pending update."""
        return last_rejections(self._session)

    @cached_property
    def revocation_notes(self) -> dict[str, str]:
        """The note of each skill whose pin is revoked."""
        return revocation_notes(self._session)

    @cached_property
    def once_deferred(self) -> set[str]:
        """The skills that were muted or snoozed. For no other is it worth asking whether that still holds."""
        return set(self._session.scalars(_ONCE_DEFERRED))

    def read(self, summarised: Collection[Change], unsummarised: Collection[Change] = ()) -> None:
        """Read the caveats that are not known yet. Sign-offs may depend on findings, so they need a summary."""
        digests = {name: digest for name, _, digest in (*summarised, *unsummarised) if name not in self.blocks}
        if not digests:
            return
        self.blocks |= blocks_of(self._session, digests, all_wait=True)
        self.tallies |= tallies_of(self._session, self._limits, [one for one in summarised if one[0] in digests])
        self.quarantines |= quarantine_notes(self._session, self._limits, digests)
        self.release_warnings |= release_warnings(self._session, digests)

    def blocks_for(self, actor: Actor, name: str) -> list[Fault]:
        """Return what keeps the actor from adopting what waits for a skill."""
        tally = self.tallies.get(name)
        return self.blocks[name] + (tally.blocks_for(actor) if tally else [])
