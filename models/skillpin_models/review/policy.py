"""What people have decided about findings: the installation's policy, and the findings that owners expect."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from skillpin_models.base import Base
from skillpin_models.skills import SkillId


class PolicyDocument(Base):
    """The policy, as it was written. The one row is added when it is first set."""

    __tablename__ = "policy"

    row: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    text: Mapped[str]
    set_by: Mapped[str]
    set_at: Mapped[datetime]


class ExpectedFinding(Base):
    """An owner's mark on a finding. The id holds a hash of the finding's line, so a changed line is not marked."""

    __tablename__ = "expected_findings"

    skill_id: Mapped[SkillId] = mapped_column(primary_key=True)
    finding_id: Mapped[str] = mapped_column(primary_key=True)
    actor: Mapped[str]
    reason: Mapped[str]
    at: Mapped[datetime]
