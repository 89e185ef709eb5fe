"""Writing notices, in the transaction that causes them. Nothing here needs a key or the network."""

import secrets
from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common.json_values import plain
from skillpin.domain.common.notices import Data, Event, NoticeState, title_of
from skillpin.services.core.database import batches, insert_rows, now
from skillpin.services.core.workspace import Workspace
from skillpin.services.credentials.expiry import expiry_warning
from skillpin_models import Credential, Destination, Notice, Proposal, Skill, Source

KEEP_TRYING = timedelta(days=3)
_FAILURES_IN_A_ROW = 3
# These do not mend by themselves, and after a refused login the next try is hours away.
_LASTING = ("auth_failed", "repository_replaced")

Concerns = Callable[[str | None], bool]
"""Whether a destination hears of what belongs to this owner. None stands for the admins."""
Telling = Callable[[Concerns], tuple[Event, Data] | None]


def _announce(session: Session, telling: Telling) -> bool:
    """Write one notice for each destination that `telling` has something for, and say whether there was any."""
    # The shared lock keeps a destination's removal from failing this transaction.
    query = (
        select(Destination.id, Destination.owner).order_by(Destination.id).with_for_update(read=True, key_share=True)
    )
    rows, at = [], now()
    for destination_id, audience in session.execute(query).all():
        if told := telling(_concerns(audience)):
            event, data = told
            rows.append(
                {"destination_id": destination_id, "message_id": new_message_id(), "state": NoticeState.WAITING.value}
                | {"event": event.value, "title": title_of(event, data), "data": data}
                | {"created_at": at, "due_at": at, "give_up_at": at + KEEP_TRYING}
            )
    insert_rows(session, Notice, rows)
    return bool(rows)


def _announce_to(session: Session, owner: str | None, event: Event, data: Data) -> bool:
    return _announce(session, lambda concerns: (event, data) if concerns(owner) else None)


def new_message_id() -> str:
    return f"msg_{secrets.token_hex(16)}"


def _concerns(audience: str | None) -> Concerns:
    return lambda owner: audience is None or audience.lower() == (owner or "").lower()


def announce_sync(session: Session, source: Source, news: Mapping[str, str | None]) -> None:
    """After a good sync of a locked source. `news` has each skill's newly waiting digest, or None if it went."""
    recovered, source.failure_announced = source.failure_announced, False
    if news or recovered:
        _announce_news(session, source, news, recovered)


def announce_staged(session: Session, skill: Skill, digest: str) -> None:
    """For a revision that a person's act has staged."""
    if skill.source_id and (source := session.get(Source, skill.source_id)):
        _announce_news(session, source, {skill.name: digest}, recovered=False)


def _announce_news(session: Session, source: Source, news: Mapping[str, str | None], recovered: bool) -> None:
    columns = select(Skill.name, Skill.owner, Skill.approved, Skill.pin)
    rows = [row for batch in batches(news) for row in session.execute(columns.where(Skill.name.in_(batch)))]
    skills = [_entry(*row, news[row.name]) for row in sorted(rows, key=lambda row: row.name)]
    about = _about(source) | {"commit": source.commit}

    def telling(concerns: Concerns) -> tuple[Event, Data] | None:
        mended = recovered and concerns(source.owner)
        if theirs := [skill for skill in skills if concerns(skill["owner"])]:
            return Event.REVIEW, about | {"recovered": mended, "skills": theirs}
        return (Event.RECOVERED, about) if mended else None

    _announce(session, telling)


def _entry(name: str, owner: str | None, approved: bool, pin: str, digest: str | None) -> dict[str, Any]:
    change = "gone" if not digest else "update" if approved else "new"
    return {"skill": name, "change": change, "digest": digest, "base": pin if approved else None, "owner": owner}


def announce_proposal(session: Session, proposal: Proposal, owner: str | None) -> None:
    """`owner` is that of the skill that it would change."""
    data = {"proposal": proposal.id, "skill": proposal.name, "proposer": proposal.proposer, "owner": owner}
    _announce_to(session, owner, Event.PROPOSAL, data | {"digest": proposal.digest, "base": proposal.base})


def announce_failure(session: Session, source: Source) -> None:
    """After a failed sync of a locked source. One run of failures is announced once."""
    if not source.failure_announced and (source.failures >= _FAILURES_IN_A_ROW or source.error_code in _LASTING):
        error = {"code": source.error_code, "message": source.error_message}
        data = _about(source) | {"failures": source.failures, "error": error}
        source.failure_announced = _announce_to(session, source.owner, Event.FAILING, data)


def _about(source: Source) -> dict[str, Any]:
    return {"source": source.name, "source_id": source.id}


def announce_expiries(workspace: Workspace) -> None:
    """The scheduler's duty. Each date of a credential is announced once."""
    untold = Credential.expires_at.is_not(None) & Credential.expires_at.is_distinct_from(Credential.expiry_announced)
    with workspace.db.write() as session:
        for credential in session.scalars(select(Credential).where(untold).with_for_update(skip_locked=True)).all():
            if expiry_warning(credential) and _announce_expiry(session, credential):
                credential.expiry_announced = credential.expires_at


def _announce_expiry(session: Session, credential: Credential) -> bool:
    data = {"credential": credential.name, "host": credential.host, "expires_at": plain(credential.expires_at)}
    return _announce_to(session, None, Event.EXPIRING, data)
