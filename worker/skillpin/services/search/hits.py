"""Running a search: bring the index up to date, rank the skills, and quote the passages that match."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.search.fragments import Fragment, best_fragments
from skillpin.domain.search.fusion import DEPTH, fuse
from skillpin.domain.search.terms import query_terms
from skillpin.errors import UsageError
from skillpin.services.core.access import Actor
from skillpin.services.core.database import DatabaseFailure
from skillpin.services.core.workspace import Workspace
from skillpin.services.library.scope import readable_scope
from skillpin.services.library.served import Scope, served
from skillpin.services.search.documents import Key, read_texts, searchable_files
from skillpin.services.search.indexing import UnstoredSegment, catch_up, unstored_segments
from skillpin.services.search.meaning.ranking import Nearest, nearest_to_query
from skillpin.services.search.ranking import Ranked, rank_by_words
from skillpin.services.search.upkeep import compact_index
from skillpin_models import Revision

MOST_HITS = 100


@dataclass(frozen=True)
class Hit:
    """A skill that matches a query, with the passages that match best."""

    skill: str
    description: str
    digest: str
    score: float
    fragments: list[Fragment]


def search(
    workspace: Workspace,
    actor: Actor,
    query: str,
    limit: int = 10,
    agent: str | None = None,
    channel: str | None = None,
) -> list[Hit]:
    """Search the skills that the actor may read, the set of `agent`, or a channel's pins. The best hit comes first."""
    return search_scope(workspace, query, limit, readable_scope(workspace, actor, agent, channel))


def search_scope(workspace: Workspace, query: str, limit: int = 10, scope: Scope | None = None) -> list[Hit]:
    """Search the library's pins, or the part of `scope` that may be served. The best hit comes first."""
    if not 1 <= limit <= MOST_HITS:
        raise UsageError(f"A search returns 1 to {MOST_HITS} hits. Give a limit between those.")
    terms = query_terms(query)
    if not terms:
        return []
    allowed = served(scope)
    nearest = nearest_to_query(workspace, allowed, query, DEPTH)

    def rank(session: Session, unstored: Sequence[UnstoredSegment] = ()) -> list[Ranked] | None:
        if nearest is None:
            return rank_by_words(session, allowed, terms, limit, unstored)
        by_words = rank_by_words(session, allowed, terms, DEPTH, unstored)
        return None if by_words is None else _with_meaning(session, allowed, by_words, nearest)[:limit]

    while True:
        with workspace.db.read() as session:
            ranked = rank(session)
            if ranked is not None:
                return _hits(session, ranked)
        try:
            catch_up(workspace.impatient(), allowed)
            compact_index(workspace.impatient())  # An installation may run no scheduler.
        except DatabaseFailure:  # It is busy or full.
            break
    with workspace.db.read() as session:
        unstored = unstored_segments(session, allowed, workspace.settings.limits)
        return _hits(session, rank(session, unstored) or [])


def _with_meaning(session: Session, allowed: Scope, by_words: Sequence[Ranked], nearest: Nearest) -> list[Ranked]:
    """Join the two rankings. The scope is asked again, since a revision may have been revoked in the meantime."""
    _, name, digest = allowed.subquery().c
    keys = [Key(*row) for row in session.execute(select(name, digest).where(digest.in_(nearest)))]
    scores = fuse({each.key: each.score for each in by_words}, {key: nearest[key.digest] for key in keys})
    terms = {each.key: each.terms for each in by_words}
    order = sorted(scores, key=lambda key: (-scores[key], key))
    return [Ranked(key, scores[key], terms.get(key, {})) for key in order]


def _hits(session: Session, ranked: Sequence[Ranked]) -> list[Hit]:
    digests = {each.key.digest for each in ranked}
    described = select(Revision.digest, Revision.description).where(Revision.digest.in_(digests))
    descriptions = dict(session.execute(described).all())
    texts = read_texts(session, searchable_files(session, digests))
    return [
        Hit(name, descriptions[digest], digest, round(score, 4), best_fragments(texts[digest], terms) if terms else [])
        for (name, digest), score, terms in ranked
    ]
