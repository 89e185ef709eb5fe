"""Writing notices, in the transaction that causes them. Nothing here needs a key or the network."""

import secrets
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Protocol

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common.json_values import plain
from skillpin.domain.common.notices import Data, Event, Frequency, NoticeState, title_of
from skillpin.domain.sources.feed_address import WHY_GONE, is_feed
from skillpin.services.core.database import batches, insert_rows, now
from skillpin.services.core.owners import TEAMS_OF_DESTINATION, split_joined
from skillpin.services.core.use import IS_MUTE_IN_FORCE
from skillpin.services.core.workspace import Workspace
from skillpin.services.credentials.expiry import expiry_warning
from skillpin_models import Comment, Credential, Deferral, Destination, Notice, Proposal, RevisionTally, Skill, Source

KEEP_TRYING = timedelta(days=3)
_FAILURES_IN_A_ROW = 3
# These do not mend by themselves, and after a refused login the next try is hours away.
_PERMANENT_FAILURES = ("auth_failed", "repository_replaced")


@dataclass(frozen=True)
class _Audience:
    """Whom a destination stands for."""

    owner: str | None
    """None for a destination that hears of everything."""
    gets_summaries: bool
    acts: Collection[str]
    """The acts on pins that it hears of."""
    teams: Collection[str]
    """The teams that its owner belongs to."""

    def hears_of(self, owner: str | None) -> bool:
        """Tell whether it hears of what belongs to this owner or team. None stands for the admins."""
        return self.owner is None or self.is_of(owner) or owner in self.teams

    def is_of(self, owner: str | None) -> bool:
        """Tell whether it is this owner's own destination."""
        return self.owner is not None and self.owner.lower() == (owner or "").lower()


class Moved(Protocol):
    """A move of a skill's pin, in the library or in a channel."""

    @property
    def skill(self) -> Skill:
        """The skill whose pin moves."""

    @property
    def base(self) -> str | None:
        """The pin before."""

    @property
    def digest(self) -> str | None:
        """The pin after."""

    @property
    def action(self) -> str:
        """The kind of move, such as `adopt`, `promote` or `rollback`."""


Composer = Callable[[_Audience], tuple[Event, Data] | None]


def _announce(session: Session, compose: Composer) -> bool:
    """Write a notice for each destination that `compose` has one for. Return whether any was written."""
    # The shared lock keeps a destination's removal from failing this transaction.
    columns = select(Destination.id, Destination.owner, Destination.frequency, Destination.acts, TEAMS_OF_DESTINATION)
    notices = []
    locked = columns.order_by(Destination.id).with_for_update(read=True, key_share=True)
    for destination_id, owner, frequency, acts, teams in session.execute(locked).all():
        composed = compose(_Audience(owner, frequency != Frequency.EACH, acts.split(), split_joined(teams)))
        if composed:
            notices.append((destination_id, *composed))
    write_notices(session, notices)
    return bool(notices)


def write_notices(session: Session, notices: Sequence[tuple[int, Event, Data]]) -> None:
    """Write notices, each given as the id of its destination, its event and its data."""
    at = now()
    rows = [
        {"destination_id": destination_id, "message_id": new_message_id(), "state": NoticeState.WAITING.value}
        | {"event": event.value, "title": title_of(event, data), "data": data}
        | {"created_at": at, "due_at": at, "give_up_at": at + KEEP_TRYING}
        for destination_id, event, data in notices
    ]
    insert_rows(session, Notice, rows)


def _announce_to(session: Session, owner: str | None, event: Event, data: Data) -> bool:
    return _announce(session, lambda audience: (event, data) if audience.hears_of(owner) else None)


def new_message_id() -> str:
    """Generate the id by which a receiver recognizes a notice that is delivered twice."""
    return f"msg_{secrets.token_hex(16)}"


def announce_sync(session: Session, source: Source, news: Mapping[str, str | None]) -> None:
    """Announce the result of a successful sync. The caller has locked the source.

    `news` maps each skill's name to the digest that now waits for review, or to None if the skill is gone.
    """
    recovered = source.failure_announced
    source.failure_announced = False
    if news or recovered:
        _announce_news(session, source, news, recovered)


def announce_staged(session: Session, skill: Skill, digest: str) -> None:
    """Announce a revision that was staged by a person's act rather than by a sync."""
    source = session.get(Source, skill.source_id) if skill.source_id else None
    if source:
        _announce_news(session, source, {skill.name: digest}, recovered=False)


def _announce_news(session: Session, source: Source, news: Mapping[str, str | None], recovered: bool) -> None:
    columns = select(Skill.name, Skill.owner, Skill.approved, Skill.pin)
    rows = [row for batch in batches(news) for row in session.execute(columns.where(Skill.name.in_(batch)))]
    muted = set(session.scalars(select(Skill.name).join(Deferral).where(IS_MUTE_IN_FORCE)))
    rows = [row for row in rows if not (row.name in muted and news[row.name])]
    skills = [skill_change(*row, news[row.name]) for row in sorted(rows, key=lambda row: row.name)]
    about = _source_fields(source) | {"commit": source.commit}

    def compose(audience: _Audience) -> tuple[Event, Data] | None:
        has_recovered = recovered and audience.hears_of(source.owner)
        theirs = [skill for skill in skills if audience.hears_of(skill["owner"])]
        if theirs and not audience.gets_summaries:
            may_be_recalled = is_feed(source.url) and any(skill["change"] == "gone" for skill in theirs)
            warning = {"why_gone": WHY_GONE} if may_be_recalled else {}
            return Event.REVIEW, about | {"recovered": has_recovered, "skills": theirs} | warning
        return (Event.RECOVERED, about) if has_recovered else None

    _announce(session, compose)


def skill_change(name: str, owner: str | None, approved: bool, pin: str, digest: str | None) -> dict[str, Any]:
    """Describe for a notice what waits of one skill. With no `digest`, the skill is gone."""
    if not digest:
        change = "gone"
    elif approved:
        change = "update"
    else:
        change = "new"
    return {"skill": name, "change": change, "digest": digest, "base": pin if approved else None, "owner": owner}


def announce_proposal(session: Session, proposal: Proposal, owner: str | None) -> None:
    """Announce a new proposal to the `owner` of the skill that it would change."""
    data = {"proposal": proposal.id, "skill": proposal.name, "proposer": proposal.proposer, "owner": owner}
    _announce_to(session, owner, Event.PROPOSAL, data | {"digest": proposal.digest, "base": proposal.base})


def announce_comment(session: Session, skill: Skill, comment: Comment, involved: Collection[str | None]) -> None:
    """Announce a comment to the people who are `involved`, and to the destinations that hear of everything."""
    data = {"comment": comment.id, "skill": skill.name, "owner": skill.owner, "digest": comment.digest}
    data |= {"author": comment.author, "text": comment.text, "path": comment.path, "line": comment.line}

    def compose(audience: _Audience) -> tuple[Event, Data] | None:
        hears = audience.owner is None or any(map(audience.hears_of, involved))
        return (Event.COMMENT, data) if hears and not audience.is_of(comment.author) else None

    _announce(session, compose)


def announce_override(session: Session, digests: Mapping[Skill, str], admin: str, reason: str) -> None:
    """Announce to their owners that an admin has pinned revisions without the sign-offs that they need."""
    skills = [{"skill": skill.name, "digest": digest, "owner": skill.owner} for skill, digest in digests.items()]

    def compose(audience: _Audience) -> tuple[Event, Data] | None:
        theirs = [skill for skill in skills if audience.hears_of(skill["owner"])]
        return (Event.OVERRIDE, {"by": admin, "reason": reason, "skills": theirs}) if theirs else None

    _announce(session, compose)


def announce_pins(session: Session, moves: Sequence[Moved], by: str, reason: str | None) -> None:
    """Announce that pins of the library have moved."""
    _announce_act(session, Event.ADOPTED, {"by": by, "reason": reason}, [_move_fields(move) for move in moves])


def announce_channel_moves(
    session: Session, channel: str, owners: Collection[str], moves: Sequence[Moved], by: str, reason: str | None
) -> None:
    """Announce that a channel's pins have moved, to the skills' owners and the channel's own `owners`."""
    about = {"channel": channel, "by": by, "reason": reason}
    _announce_act(session, Event.PROMOTED, about, [_move_fields(move) for move in moves], owners)


def announce_quarantine(session: Session, skill: Skill, digest: str, by: str, reason: str) -> None:
    """Announce that a skill is in quarantine."""
    _announce_act(session, Event.QUARANTINED, {"by": by, "reason": reason}, [_revision_fields(skill, digest)])


def announce_revocation(
    session: Session,
    skill: Skill,
    digest: str,
    by: str,
    reason: str,
    withheld_in: Sequence[str],
    involved: Collection[str],
) -> None:
    """Announce a revocation to the skill's owner, and to the owners who are `involved` by a pin on that revision."""
    about = {"by": by, "reason": reason, "withheld_in": list(withheld_in)}
    _announce_act(session, Event.REVOKED, about, [_revision_fields(skill, digest)], involved)


def _announce_act(
    session: Session, event: Event, about: Data, skills: Sequence[Data], involved: Collection[str] = ()
) -> None:
    """Write one notice of an act for each destination that hears of such acts, with the skills that concern it."""

    def compose(audience: _Audience) -> tuple[Event, Data] | None:
        if event not in audience.acts:
            return None
        is_involved = any(map(audience.hears_of, involved))
        theirs = [skill for skill in skills if is_involved or audience.hears_of(skill["owner"])]
        return (event, {**about, "skills": theirs}) if theirs else None

    _announce(session, compose)


def _revision_fields(skill: Skill, digest: str | None) -> dict[str, Any]:
    return {"skill": skill.name, "digest": digest, "owner": skill.owner}


def _move_fields(move: Moved) -> dict[str, Any]:
    return _revision_fields(move.skill, move.digest) | {"base": move.base, "action": move.action}


def announce_assignment(session: Session, skill: Skill, assignee: str, by: str) -> None:
    """Tell a user that they are asked to review a skill."""
    _announce_to(session, assignee, Event.ASSIGNED, {"skill": skill.name, "assignee": assignee, "by": by})


def announce_drop(session: Session, skill: Skill, tally: RevisionTally, earlier: RevisionTally) -> None:
    """Tell a skill's owner that a revision's pass rate is clearly below an earlier one's."""
    data = _revision_fields(skill, tally.digest) | {"check": tally.check_name}
    data |= {"passed": tally.passed, "total": tally.total}
    data |= {"base": earlier.digest, "base_passed": earlier.passed, "base_total": earlier.total}
    _announce_to(session, skill.owner, Event.WORSE, data)


def announce_failure(session: Session, source: Source) -> None:
    """Announce that a source keeps failing, once for each run of failures. The caller has locked the source."""
    if not source.failure_announced and (
        source.failures >= _FAILURES_IN_A_ROW or source.error_code in _PERMANENT_FAILURES
    ):
        error = {"code": source.error_code, "message": source.error_message}
        data = _source_fields(source) | {"failures": source.failures, "error": error}
        source.failure_announced = _announce_to(session, source.owner, Event.FAILING, data)


def _source_fields(source: Source) -> dict[str, Any]:
    return {"source": source.name, "source_id": source.id}


def announce_expiries(workspace: Workspace) -> None:
    """Announce each credential that expires soon, once for each expiry date. The scheduler calls this."""
    unannounced = Credential.expires_at.is_not(None) & Credential.expires_at.is_distinct_from(
        Credential.expiry_announced
    )
    with workspace.db.write() as session:
        for credential in session.scalars(
            select(Credential).where(unannounced).with_for_update(skip_locked=True)
        ).all():
            if expiry_warning(credential) and _announce_expiry(session, credential):
                credential.expiry_announced = credential.expires_at


def _announce_expiry(session: Session, credential: Credential) -> bool:
    data = {"credential": credential.name, "host": credential.host, "expires_at": plain(credential.expires_at)}
    return _announce_to(session, None, Event.EXPIRING, data)
