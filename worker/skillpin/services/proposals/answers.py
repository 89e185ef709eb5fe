"""The answers that a proposer has not read yet."""

from sqlalchemy import select, update

from skillpin.services.core.access import Actor, require_person
from skillpin.services.core.workspace import Workspace
from skillpin.services.review.queue_rows import has_unread_answer
from skillpin_models import Proposal


def unread_answers(workspace: Workspace, actor: Actor) -> set[int]:
    """Return the numbers of the actor's proposals whose answer they have not read."""
    require_person(actor)
    with workspace.db.read() as session:
        return set(session.scalars(select(Proposal.id).where(has_unread_answer(actor))))


def mark_answer_read(workspace: Workspace, actor: Actor, number: int) -> None:
    """Note that the actor has read the answer to their proposal. For anyone else's, nothing is written."""
    if number in unread_answers(workspace, actor):
        statement = update(Proposal).where(Proposal.id == number).values(answer_unread=False)
        workspace.side_writes.submit((Proposal, number), lambda session: session.execute(statement))
