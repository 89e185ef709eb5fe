"""What the token of a check's runner may do: find work, download it, and say how it went."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, SQLColumnExpression, Text, cast, exists, func, select
from sqlalchemy.orm import Session

from skillpin.domain.common import remedies
from skillpin.domain.common.json_values import plain
from skillpin.domain.review.findings import Finding
from skillpin.domain.review.findings.sarif import read_sarif
from skillpin.domain.skill.revision import File
from skillpin.errors import Refusal, UsageError
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, Forbidden, require_writer
from skillpin.services.core.database import now
from skillpin.services.core.paging import ALL_ROWS, Page, Window, read_page
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.contents import files_of, read_contents
from skillpin.services.library.locks import lock_skill
from skillpin.services.library.pins import known_digest
from skillpin.services.library.rollout.revoked import REVOKED_DIGESTS
from skillpin.services.review.checks.status import VerdictView, required_of
from skillpin.services.review.queue_rows import BASE, WAITING_DIGEST, waiting
from skillpin_models import Channel, ChannelPin, Skill, Source, Verdict


@dataclass(frozen=True)
class Work:
    """A revision that waits for a check's verdict."""

    skill: str
    digest: str
    base: str | None


def list_work(workspace: Workspace, actor: Actor, check: str, again: bool, window: Window = ALL_ROWS) -> Page[Work]:
    """List the revisions that wait for this check's verdict, to be adopted or promoted.

    With `again`, list the failed ones too.
    """
    _require_runner(actor, check)

    def lacks_verdict(digest: SQLColumnExpression[Any]) -> ColumnElement[bool]:
        judged = exists().where(Verdict.skill_id == Skill.id, Verdict.digest == digest, Verdict.check_name == check)
        return ~(judged.where(Verdict.passed) if again else judged)

    to_adopt = (
        waiting(select(Skill.name, WAITING_DIGEST.label("digest"), func.nullif(BASE, "").label("base")))
        .outerjoin(Source, Source.id == Skill.source_id)
        .where(_includes(Skill.required_checks, check) | _includes(Source.required_checks, check))
        .where(lacks_verdict(WAITING_DIGEST))
    )
    to_promote = (
        select(Skill.name, Skill.pin, func.min(ChannelPin.digest))
        .join_from(Skill, Channel, _includes(Channel.required_checks, check))
        .outerjoin(ChannelPin, (ChannelPin.channel_id == Channel.id) & (ChannelPin.skill_id == Skill.id))
        .where(Skill.approved, ChannelPin.digest.is_distinct_from(Skill.pin), lacks_verdict(Skill.pin))
        .where(Skill.pin.not_in(REVOKED_DIGESTS))
        .group_by(Skill.name, Skill.pin)
    )
    work = to_adopt.union_all(to_promote).subquery()
    with workspace.db.read() as session:
        return read_page(session, select(work), [work.c.name, work.c.digest], window, Work)


def read_revision(workspace: Workspace, actor: Actor, check: str, name: str, digest: str) -> list[tuple[File, bytes]]:
    """Return the files of a revision with their contents, for a runner to check."""
    _require_runner(actor, check)
    with workspace.db.read() as session:
        files = files_of(session, _find_revision(session, _skill_requiring(session, check, name), digest))
        contents = read_contents(session, files)
    return [(file, contents[file.sha256]) for file in files]


def post_verdict(
    workspace: Workspace,
    actor: Actor,
    check: str,
    name: str,
    digest: str,
    passed: bool,
    scores: Mapping[str, float],
    summary: str | None,
    url: str | None,
    sarif: object = None,
) -> VerdictView:
    """Record a check's verdict on a revision, in place of any earlier one. `sarif` is a log of its findings."""
    _require_runner(actor, check)
    require_writer(actor)
    if url and not url.startswith(("https://", "http://")):
        raise UsageError("A verdict's link must begin with https:// or http://.")
    findings = None if sarif is None else _sarif_findings(workspace, check, name, digest, sarif)
    with workspace.db.write() as session:
        skill = lock_skill(session, _skill_requiring(session, check, name).name)
        row = Verdict(skill_id=skill.id, digest=_find_revision(session, skill, digest), check_name=check, passed=passed)
        row.scores = dict(scores)
        row.summary = summary or None
        row.url = url or None
        row.findings = plain(findings)
        row.at = now()
        session.merge(row)
        action = "checks.pass" if passed else "checks.fail"
        audit.note_skill(session, actor, action, skill, after=row.digest, reason=row.summary)
        return VerdictView.of(row)


def _sarif_findings(workspace: Workspace, check: str, name: str, digest: str, sarif: object) -> list[Finding]:
    with workspace.db.read() as session:
        files = files_of(session, _find_revision(session, _skill_requiring(session, check, name), digest))
        return read_sarif(sarif, files, lambda file: read_contents(session, [file])[file.sha256])


def _require_runner(actor: Actor, check: str) -> None:
    if actor.check != check:
        raise Forbidden(f"This token is not for the check {check[:100]}.", remedies.CREATE_CHECK_TOKEN)


def _includes(checks: Any, check: str) -> ColumnElement[bool]:
    """Build the SQL condition that a JSON list of checks holds `check`.

    It searches the text, because the two databases search lists differently and a check's name needs no escaping.
    """
    return cast(checks, Text).contains(f'"{check}"', autoescape=True)


def _skill_requiring(session: Session, check: str, name: str) -> Skill:
    """Return the named skill if it, or a channel, requires the check. The refusal tells a runner nothing else."""
    skill = session.scalar(select(Skill).where(Skill.name == name))
    of_a_channel = select(Channel.id).where(_includes(Channel.required_checks, check)).limit(1)
    is_required = skill and (check in required_of(session, skill) or (skill.approved and session.scalar(of_a_channel)))
    if not skill or not is_required:
        raise Refusal("skill_not_found", f"No skill named {name[:100]} requires the check {check}.")
    return skill


def _find_revision(session: Session, skill: Skill, given: str) -> str:
    digest = known_digest(session, skill, given)
    if digest:
        return digest
    raise Refusal("revision_not_found", f"{skill.name} has no revision {given}. Give a digest from the list of work.")
