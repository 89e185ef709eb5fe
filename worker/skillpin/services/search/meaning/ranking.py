"""Ranking by meaning: the revisions of a scope that lie nearest to a query, or to another revision."""

from typing import TYPE_CHECKING

from sqlalchemy import func, select

from skillpin.services.core.workspace import Workspace
from skillpin.services.library.served import Scope
from skillpin.services.search.meaning.model import with_model

if TYPE_CHECKING:
    from skillpin.services.search.meaning.vectors import VectorIndex

Nearest = dict[str, float]
"""Cosine similarities by digest, the greatest first."""


def nearest_to_query(workspace: Workspace, scope: Scope, query: str, most: int) -> Nearest | None:
    """Return the `most` revisions of `scope` nearest to a query, or None if the model or many vectors are missing."""

    def rank(index: "VectorIndex") -> Nearest | None:
        digests = _digests_of(workspace, scope)
        if not digests or not index.make_ready(workspace, digests):
            return None
        return index.nearest(index.embed_query(query), digests, most)

    return with_model(workspace, rank)


def nearest_to_revision(workspace: Workspace, scope: Scope, digest: str, most: int) -> Nearest | None:
    """Return the `most` revisions of `scope` nearest to this one, or None if the model or many vectors are missing."""

    def rank(index: "VectorIndex") -> Nearest | None:
        digests = _digests_of(workspace, scope)
        if not digests or not index.make_ready(workspace, [digest, *digests]):
            return None
        return index.nearest(index.vector_of(digest), digests, most)

    return with_model(workspace, rank)


def _digests_of(workspace: Workspace, scope: Scope) -> list[str]:
    """List the digests of a scope. They are fetched as one text, which is much quicker than a row for each."""
    _, _, digest = scope.subquery().c
    with workspace.db.read() as session:
        listed = session.scalar(select(func.aggregate_strings(digest, " ")))
    return (listed or "").split()
