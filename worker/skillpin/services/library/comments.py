"""Reading the comments on a skill's revisions."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from skillpin.services.core.database import batches
from skillpin_models import Comment, Pin, Skill


@dataclass(frozen=True)
class CommentView:
    """A comment on a revision, or on one of its lines. Its text is never markup."""

    id: int
    digest: str
    path: str | None
    line: int | None
    removed: bool
    """The line is counted in the pin of that time, and not in `digest`."""
    quote: str | None
    """The line's text."""
    author: str
    text: str
    at: datetime

    @property
    def place(self) -> str:
        """The file and the line, such as `SKILL.md:12`. It is empty for a comment on the whole revision."""
        if not self.line:
            return self.path or ""
        return f"{self.path}:{self.line}{' of the pin' if self.removed else ''}"


_VIEW = select(*(getattr(Comment, column) for column in CommentView.__dataclass_fields__)).order_by(Comment.id)


def comments_of(session: Session, skill: Skill, *conditions: ColumnElement[bool]) -> list[CommentView]:
    """List the comments on a skill that meet the conditions, oldest first."""
    query = _VIEW.where(Comment.skill_id == skill.id, *conditions)
    return [CommentView(*row) for row in session.execute(query)]


def discussion_of(session: Session, skill: Skill, digest: str) -> list[CommentView]:
    """List the comments on a revision, and those on the others that have waited since the pin last moved."""
    pinned_at = select(func.max(Pin.at)).where(Pin.skill_id == skill.id).scalar_subquery()
    return comments_of(session, skill, (Comment.digest == digest) | (Comment.at > pinned_at))


def comments_on(session: Session, digests: Mapping[int, str]) -> dict[int, list[CommentView]]:
    """List the comments on one revision of each of several skills. Both are by the skill's id."""
    found: dict[int, list[CommentView]] = {skill_id: [] for skill_id in digests}
    for batch in batches(digests):
        for *row, skill_id in session.execute(_VIEW.add_columns(Comment.skill_id).where(Comment.skill_id.in_(batch))):
            comment = CommentView(*row)
            if comment.digest == digests[skill_id]:
                found[skill_id].append(comment)
    return found
