"""Commenting on an update, or on one of its lines."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from skillpin.domain.common.text import clean_reason, storable
from skillpin.domain.common.units import counted
from skillpin.domain.review.diff import as_text
from skillpin.domain.skill.revision import is_code, short
from skillpin.errors import Refusal, UsageError
from skillpin.services.core import audit
from skillpin.services.core.access import Actor, require_person, require_writer
from skillpin.services.core.database import now
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.comments import CommentView, comments_of, discussion_of
from skillpin.services.library.contents import files_of, read_contents
from skillpin.services.library.locks import lock_skill
from skillpin.services.library.pins import find_revision
from skillpin.services.notices.events import announce_comment
from skillpin_models import Comment

LONGEST_COMMENT = 4000
_LONGEST_QUOTE = 300


@dataclass(frozen=True)
class Place:
    """What a comment is about. With no path, it is about the whole update."""

    path: str | None = None
    line: int | None = None
    removed: bool = False
    """The path and the line are the pin's, as those of a removed line are."""


def add_comment(workspace: Workspace, actor: Actor, name: str, digest: str, text: str, place: Place) -> CommentView:
    """Comment on a revision of a skill, and notify its owner and the others in the discussion. Any user may."""
    require_person(actor)
    require_writer(actor)
    text = _checked_text(text)
    if not place.path and (place.line is not None or place.removed):
        raise UsageError("A comment on a line needs the line's file too.")

    def work(session: Session) -> CommentView:
        skill = lock_skill(session, name)
        revision = find_revision(session, skill, digest)
        quote = _quote(session, skill.pin if place.removed else revision, place) if place.path else None
        involved = {skill.owner, *(earlier.author for earlier in discussion_of(session, skill, revision))}
        comment = Comment(skill_id=skill.id, digest=revision, quote=quote, author=actor.name, text=text, at=now())
        comment.path = place.path or None
        comment.line = place.line
        comment.removed = place.removed
        session.add(comment)
        session.flush()
        audit.note_skill(session, actor, "comment", skill, after=revision, reason=text)
        announce_comment(session, skill, comment, involved - {actor.account or ""})
        return comments_of(session, skill, Comment.id == comment.id)[0]

    return workspace.db.write_retrying(work)


def _checked_text(given: str) -> str:
    text = clean_reason(storable(given).replace("\r\n", "\n"))
    if not text:
        raise UsageError("The comment is empty. Write what you want to say.")
    if len(text) > LONGEST_COMMENT:
        raise UsageError(f"A comment has at most {LONGEST_COMMENT:,} characters, and this has {len(text):,}. Split it.")
    return text


def _quote(session: Session, digest: str, place: Place) -> str | None:
    """Return the text of the line at `place`, if it names one. Refuse a file or a line that the revision lacks."""
    file = next((file for file in files_of(session, digest) if file.path == place.path), None)
    if not file:
        advice = "Give a path from the diff. For a file that the update deletes, say that it is removed."
        raise Refusal("file_not_found", f"{short(digest)} has no file {place.path!r:.200}. {advice}")
    if place.line is None:
        return None
    text = as_text(file.path, read_contents(session, [file])[file.sha256], is_code(file))
    lines = text.removesuffix("\n").split("\n") if text else []
    if not 1 <= place.line <= len(lines):
        cause = f"{file.path} has {counted(len(lines), 'line')} of text in {short(digest)}, so no line {place.line}."
        raise UsageError(f"{cause} Give a number from the diff, or none.")
    return storable(lines[place.line - 1].removesuffix("\r")[:_LONGEST_QUOTE])
