"""What steers a reviewer's attention: which skills are used, what was set aside, and comments."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from skillpin_models.base import NEVER_REUSE_IDS, Base, Id
from skillpin_models.skills import Digest, SkillId


class PulledSkill(Base):
    """A skill that was pulled or exported at least once."""

    __tablename__ = "pulled_skills"

    skill_id: Mapped[SkillId] = mapped_column(primary_key=True, autoincrement=False)
    # How many machines' reports have it. It is kept here so that sorting the queue need not count them.
    machines: Mapped[int] = mapped_column(default=0, server_default="0")


class Deferral(Base):
    """A skill that its owner has muted or snoozed. The queue leaves it out for as long as that holds."""

    __tablename__ = "deferrals"

    skill_id: Mapped[SkillId] = mapped_column(primary_key=True, autoincrement=False)
    muted: Mapped[bool]
    # The update that was snoozed. Null for a mute, and for a new skill that has had no update.
    update_id: Mapped[int | None]
    # Null for a snooze that only upstream ends, and for a mute.
    until: Mapped[datetime | None]
    actor: Mapped[str]
    at: Mapped[datetime]


class Comment(Base):
    """What a person said about a revision of a skill, or about one of its lines."""

    __tablename__ = "comments"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    skill_id: Mapped[SkillId] = mapped_column(index=True)
    digest: Mapped[Digest] = mapped_column(index=True)
    path: Mapped[str | None]
    line: Mapped[int | None]
    # The line is counted in the pin of that time, and not in `digest`.
    removed: Mapped[bool]
    quote: Mapped[str | None]
    author: Mapped[str]
    text: Mapped[str]
    at: Mapped[datetime]


class FormerName(Base):
    """A name that a skill had before it was renamed. It leads to the skill while no other skill has it."""

    __tablename__ = "former_names"

    name: Mapped[str] = mapped_column(primary_key=True)
    skill_id: Mapped[SkillId] = mapped_column(index=True)
