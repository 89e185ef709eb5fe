"""Keeping a vector for every revision that is searched or compared."""

from datetime import timedelta
from typing import TYPE_CHECKING

from sqlalchemy import delete, exists, select, union

from skillpin.services.core.database import batches, now
from skillpin.services.core.workspace import Progress, Workspace
from skillpin.services.search.meaning.model import require_model, with_model
from skillpin_models import ChannelPin, Embedding, Proposal, Skill

if TYPE_CHECKING:
    from skillpin.services.search.meaning.vectors import VectorIndex

_BATCH = 32
# While a change of model is rolled out, some processes still use the former one.
_OTHER_MODELS_KEPT = timedelta(days=1)
_WANTED = union(
    select(Skill.pin.label("digest")),
    select(ChannelPin.digest),
    select(Proposal.digest).where(Proposal.state == "pending"),
).subquery()


def embed_one_batch(workspace: Workspace) -> bool:
    """Embed some of the revisions that lack a vector, as a worker. Return whether to go on at once."""

    def embed(index: "VectorIndex") -> bool:
        digests = _lacking(workspace, index, _BATCH)
        index.embed_revisions(workspace, digests)
        if len(digests) < _BATCH:
            _drop_other_models(workspace, index)
        return len(digests) == _BATCH

    return bool(with_model(workspace, embed, may_download=True))


def embed_all(workspace: Workspace, progress: Progress) -> None:
    """Embed every revision that lacks a vector, and keep each batch when it is done."""

    def embed(index: "VectorIndex") -> None:
        digests = _lacking(workspace, index)
        for number, batch in enumerate(batches(digests, _BATCH)):
            progress(f"embedding new skills, {number * _BATCH:,} of {len(digests):,}")
            index.embed_revisions(workspace, batch)
        if digests:
            _drop_other_models(workspace, index)

    progress("loading the model")
    require_model(workspace, embed)


def count_lacking(workspace: Workspace) -> int:
    """Try the model, and return how many revisions lack a vector. Raise ModelUnavailable if it cannot be had."""

    def count(index: "VectorIndex") -> int:
        index.embed_query("Is the model working?")
        return len(_lacking(workspace, index))

    return require_model(workspace, count)


def _lacking(workspace: Workspace, index: "VectorIndex", most: int | None = None) -> list[str]:
    has_vector = exists().where(Embedding.digest == _WANTED.c.digest, Embedding.model == index.model)
    with workspace.db.read() as session:
        return list(session.scalars(select(_WANTED.c.digest).where(~has_vector).limit(most)))


def _drop_other_models(workspace: Workspace, index: "VectorIndex") -> None:
    outdated = (Embedding.model != index.model) & (Embedding.embedded_at < now() - _OTHER_MODELS_KEPT)
    with workspace.db.read() as session:
        if not session.scalar(select(Embedding.digest).where(outdated).limit(1)):
            return
    with workspace.db.write() as session:
        session.execute(delete(Embedding).where(outdated).execution_options(synchronize_session=False))
