"""Finding the served skills whose instructions are a rewording of a revision's."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from skillpin.domain.common.limits import Limits
from skillpin.domain.review.quarantined_content import is_manifest
from skillpin.domain.search.terms import terms_in
from skillpin.services.library.contents import files_by_digest
from skillpin.services.library.quarantine.content import content_of, read_texts
from skillpin.services.library.served import served
from skillpin.services.search.documents import IS_OF_PIN
from skillpin.services.search.ranking import rank_by_words
from skillpin_models import SearchDocument, Skill

_TERMS_SEARCHED = 32
_CANDIDATES_AT_FIRST = 10


def rewordings_of(session: Session, limits: Limits, digest: str) -> dict[str, list[str]]:
    """Return, by skill, the paths of the SKILL.md files that are much like this revision's without being copies.

    Reading every pin would take too long for a page, so the search index names the candidates, and a pin that is not
    indexed yet is missed. Their number is doubled for as long as the last batch held a match.
    """
    content = content_of(session, limits, digest)
    longest_first = sorted(terms_in(content.instructions.without_heading), key=lambda term: (-len(term), term))
    terms = longest_first[:_TERMS_SEARCHED]
    indexed = served().where(Skill.pin != digest, select(SearchDocument.id).where(IS_OF_PIN).exists())
    found: dict[str, list[str]] = {}
    compared = 0
    has_match = bool(terms)
    while has_match:
        limit = max(_CANDIDATES_AT_FIRST, 2 * compared)
        ranked = rank_by_words(session, indexed, terms, limit) or []
        candidates = [each.key for each in ranked[compared:]]
        compared = limit
        files = files_by_digest(session, {key.digest for key in candidates})
        manifests = [(key.name, file) for key in candidates for file in files[key.digest] if is_manifest(file)]
        read = read_texts(session, [file for _, file in manifests])
        alike = [(name, file) for name, file in manifests if content.instructions.are_much_like(read(file))]
        for name, file in alike:
            if not content.is_held_by(file, read, limits):
                found.setdefault(name, []).append(file.path)
        has_match = bool(alike)
    return found
