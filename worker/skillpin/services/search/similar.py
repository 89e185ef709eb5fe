"""Finding the skills of the library that a proposal or an arrival may duplicate."""

from sqlalchemy import select

from skillpin.domain.review.similar_skills import Similar, resemblance
from skillpin.services.core.workspace import Workspace
from skillpin.services.search.documents import EVERY_PIN
from skillpin.services.search.meaning.ranking import nearest_to_revision
from skillpin_models import Revision, Skill

_MOST_SIMILAR = 5
_MIN_SIMILARITY = 0.6
_DESCRIBED = select(Skill.name, Skill.pin, Revision.description).join(Revision, Revision.digest == Skill.pin)


def similar_to(workspace: Workspace, name: str, digest: str, own_skill_id: int | None) -> list[Similar]:
    """Return the other skills that are most like a revision, best first.

    They are compared by their vectors. Without those, they are compared by the words of their names and descriptions.
    """
    is_other = Skill.id != (own_skill_id or 0)
    nearest = nearest_to_revision(workspace, EVERY_PIN.where(is_other), digest, _MOST_SIMILAR)
    with workspace.db.read() as session:
        if nearest is not None:
            close = [pin for pin, similarity in nearest.items() if similarity >= _MIN_SIMILARITY]
            rows = session.execute(_DESCRIBED.where(is_other, Skill.pin.in_(close)))
            found = [Similar(other, description, round(nearest[pin], 2)) for other, pin, description in rows]
            return sorted(found, key=lambda one: (-one.score, one.skill))[:_MOST_SIMILAR]
        own_description = session.get_one(Revision, digest).description
        others = {other: description for other, _, description in session.execute(_DESCRIBED.where(is_other))}
    texts = {other: f"{other} {description}" for other, description in others.items()}
    alike = resemblance(f"{name} {own_description}", texts, _MOST_SIMILAR)
    return [Similar(other, others[other], round(score, 2)) for other, score in alike]
