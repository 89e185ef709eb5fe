"""The workers' turns at embedding. There is one turn at a time, so it takes one slot at most."""

import secrets
import time

from sqlalchemy import func, select

from skillpin.services.core.access import Actor, require_admin
from skillpin.services.core.presence import alive
from skillpin.services.core.workspace import Progress, Workspace, silent
from skillpin.services.review.analysis import claims
from skillpin.services.search.meaning.upkeep import embed_all, embed_one_batch
from skillpin_models import Pin, Proposal

_TURN = "the turn at embedding"
_SECONDS_BETWEEN_FULL_CHECKS = 60
_NEWEST = select(select(func.max(Pin.id)).scalar_subquery(), select(func.max(Proposal.id)).scalar_subquery())


class EmbeddingBacklog:
    """Tells the scheduler when to give a worker a turn. Only a worker, which has the model, knows what is missing."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._seen: tuple[object, ...] = ()
        self._next_full_check = 0.0

    def open_turn(self) -> int | None:
        """Open a turn and return its number, if there is a worker and a pin or a proposal may be new."""
        if not self._workspace.settings.embedding_model:
            return None
        with self._workspace.db.read() as session:
            newest = tuple(session.execute(_NEWEST).one())
            # The full check makes up for a lost message, a late commit, and a model that was out of reach.
            is_due = newest != self._seen or time.monotonic() >= self._next_full_check
            if not is_due or not alive(session, "worker"):
                return None
        turn = _open_turn(self._workspace)
        if turn:
            self._seen = newest
            self._next_full_check = time.monotonic() + _SECONDS_BETWEEN_FULL_CHECKS
        return turn


def take_embedding_turn(workspace: Workspace, turn: int) -> int | None:
    """Embed one batch, as a worker. If more is left, return a new turn, which queues behind other work."""
    with claims.holding(workspace, str(turn)):
        has_more = embed_one_batch(workspace)
    return _open_turn(workspace) if has_more else None


def embed_without_a_worker(workspace: Workspace, actor: Actor, progress: Progress = silent) -> None:
    """Embed all that lacks a vector, unless a worker is doing so. Refuse if the model is set and cannot be had."""
    require_admin(actor, "embed the library")
    if workspace.settings.embedding_model and not claims.claimed_among(workspace, [_TURN]):
        embed_all(workspace, progress)


def _open_turn(workspace: Workspace) -> int | None:
    """Claim the turn, if it is free. An unused turn expires."""
    if claims.claimed_among(workspace, [_TURN]):
        return None
    turn = 1 + secrets.randbits(48)
    return turn if claims.take(workspace, [_TURN], str(turn)) else None
