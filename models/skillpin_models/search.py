"""The search index. All of it is derived from revisions, and is rebuilt when it is missing."""

from datetime import datetime
from typing import Annotated

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from skillpin_models.base import NEVER_REUSE_IDS, Base, Id

SegmentId = Annotated[int, mapped_column(ForeignKey("search_segments.id", ondelete="CASCADE"))]


class SearchSegment(Base):
    """A group of documents that were indexed together. Its postings never change."""

    __tablename__ = "search_segments"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    slots: Mapped[int]


class SearchDocument(Base):
    """A revision under a library name, which need not be the name in its files."""

    __tablename__ = "search_documents"
    __table_args__ = (Index("uq_search_documents_digest", "digest", "name", "version", unique=True),)

    # Its segment and its slot there, in one number.
    id: Mapped[Id] = mapped_column(autoincrement=False)
    segment_id: Mapped[SegmentId] = mapped_column(index=True)
    digest: Mapped[str] = mapped_column(ForeignKey("revisions.digest", ondelete="CASCADE"))
    name: Mapped[str]
    version: Mapped[str]
    size: Mapped[int]
    indexed_at: Mapped[datetime]


class SearchBucket(Base):
    """The postings of a segment's terms that share a hash. A row for each term would be mostly overhead."""

    __tablename__ = "search_buckets"

    segment_id: Mapped[SegmentId] = mapped_column(primary_key=True)
    bucket: Mapped[int] = mapped_column(primary_key=True)
    postings: Mapped[bytes]


class MentionCandidates(Base):
    """The words of a document that look like a skill's name, whether or not the library has such a skill."""

    __tablename__ = "mention_candidates"

    document_id: Mapped[Id] = mapped_column(ForeignKey("search_documents.id", ondelete="CASCADE"), autoincrement=False)
    # Each name has a space on both sides, so that a search for one cannot match part of another.
    names: Mapped[str]


class Embedding(Base):
    """The vector that one model gives a revision, for search by meaning."""

    __tablename__ = "embeddings"

    digest: Mapped[str] = mapped_column(ForeignKey("revisions.digest", ondelete="CASCADE"), primary_key=True)
    model: Mapped[str] = mapped_column(primary_key=True)
    # Little-endian floats of 16 bits, scaled to a length of 1.
    vector: Mapped[bytes]
    embedded_at: Mapped[datetime]
