"""The forms that browsers have sent."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from skillpin_models.base import Base


class Submission(Base):
    """A form that was sent lately. It is kept so that sending it again repeats the answer and not the act."""

    __tablename__ = "submissions"

    sha256: Mapped[str] = mapped_column(primary_key=True)
    # Null while the act runs. The key comes from the browser's cookie, and is stored nowhere.
    encrypted_answer: Mapped[bytes | None]
    created_at: Mapped[datetime] = mapped_column(index=True)
