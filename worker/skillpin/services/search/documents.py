"""The documents of the search index. A document is one revision of a skill, under one name."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import ColumnElement, and_, select
from sqlalchemy.orm import Session

from skillpin.domain.search.terms import STEMMER_VERSION
from skillpin.domain.search.texts import Text, searched_files, texts_of
from skillpin.domain.skill.revision import File
from skillpin.services.library.contents import files_by_digest, read_contents
from skillpin.services.library.served import Scope
from skillpin_models import SearchDocument, Skill

VERSION = f"2/{STEMMER_VERSION}"
"""Raise the number when terms, weights, postings or mentions change. Everything is then indexed afresh."""

EVERY_PIN: Scope = select(Skill.id, Skill.name, Skill.pin)


class Key(NamedTuple):
    """The name and the revision that identify a document."""

    name: str
    digest: str


def is_document_of(name: object, digest: object) -> ColumnElement[bool]:
    """Build the SQL condition for the document of this name and revision, in the present index version."""
    return and_(SearchDocument.digest == digest, SearchDocument.name == name, SearchDocument.version == VERSION)


IS_OF_PIN = is_document_of(Skill.name, Skill.pin)


def unindexed(session: Session, scope: Scope, most: int | None = None) -> list[Key]:
    """List the skills of `scope` that have no document yet, at most `most` of them."""
    _, name, digest = scope.subquery().c
    query = select(name, digest).outerjoin(SearchDocument, is_document_of(name, digest))
    return sorted({Key(*row) for row in session.execute(query.where(SearchDocument.digest.is_(None)).limit(most))})


def searchable_files(session: Session, digests: Collection[str]) -> dict[str, list[File]]:
    """Return the files that search covers, for each of these revisions."""
    return {digest: searched_files(found) for digest, found in files_by_digest(session, digests).items()}


def read_texts(session: Session, files: Mapping[str, list[File]]) -> dict[str, list[Text]]:
    """Read these files of each revision as text."""
    contents = read_contents(session, (file for found in files.values() for file in found))
    return {digest: texts_of(found, contents) for digest, found in files.items()}
