"""The vectors of revisions: working them out, storing them by digest, and comparing them in memory."""

import threading
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

import numpy as np
from sqlalchemy import select

from skillpin.domain.search import passages
from skillpin.services.core.database import Conflict, DatabaseFailure, batches, insert_missing, now
from skillpin.services.core.workspace import Workspace
from skillpin.services.search.documents import read_texts, searchable_files
from skillpin.upstream.embeddings.interface import Embedder, Vectors
from skillpin_models import Embedding

_STORED_NUMBER = np.dtype("<f2")
_MOST_EMBEDDED_IN_PASSING = 8


class VectorIndex:
    """A model, and those of its vectors that this process has read. Threads may share it.

    A digest's vector never changes, so none in memory goes stale. Which ones count is for each caller to say.
    """

    def __init__(self, embedder: Embedder) -> None:
        self.model = f"{passages.VERSION}/{embedder.id}"
        """The key under which its vectors are stored."""
        self._embedder = embedder
        self._lock = threading.Lock()
        self._rows: dict[str, int] = {}
        self._matrix: Vectors | None = None

    def embed_query(self, query: str) -> Vectors:
        """Return the vector of a query, with a length of 1."""
        vector: Vectors = _normalised(self._embedder.embed([passages.of_query(query)]))[0]
        return vector

    def embed_revisions(self, workspace: Workspace, digests: Collection[str]) -> None:
        """Work out and store the vectors of these revisions. It does no harm to do so twice."""
        self._store(workspace, self._compute(workspace, digests))

    def make_ready(self, workspace: Workspace, digests: Collection[str]) -> bool:
        """Bring the vectors of these revisions into memory, and return whether all are there.

        A few that are missing are worked out here, so that results follow an adoption at once.
        """
        unread = self._not_in_memory(digests)
        if not unread:
            return True
        stored = self._read(workspace, unread)
        self._remember(stored)
        missing = unread.difference(stored)
        if len(missing) > _MOST_EMBEDDED_IN_PASSING:
            return False
        computed = self._compute(workspace, missing)
        self._remember(computed)
        with suppress(DatabaseFailure):  # It is busy or full.
            self._store(workspace.impatient(), computed)
        return len(computed) == len(missing)

    def vector_of(self, digest: str) -> Vectors:
        """Return the vector of a revision that has been made ready."""
        matrix, (row,) = self._locate([digest])
        vector: Vectors = matrix[row]
        return vector

    def nearest(self, vector: Vectors, digests: Sequence[str], most: int) -> dict[str, float]:
        """Return the cosine similarities of the `most` nearest of these revisions, which have been made ready."""
        matrix, rows = self._locate(digests)
        # Unlike `@`, this starts no threads, and sums every row in the same order.
        similarities = np.einsum("ij,j->i", matrix, vector)[rows]
        threshold = np.sort(similarities)[-most:][0]
        positions = np.flatnonzero(similarities >= threshold).tolist()
        tied_or_better = [(digests[at], float(similarities[at])) for at in positions]
        return dict(sorted(tied_or_better, key=lambda pair: (-pair[1], pair[0]))[:most])

    def _locate(self, digests: Sequence[str]) -> tuple[Vectors, list[int]]:
        with self._lock:
            assert self._matrix is not None
            return self._matrix, list(map(self._rows.__getitem__, digests))

    def _not_in_memory(self, digests: Collection[str]) -> set[str]:
        with self._lock:
            return {digest for digest in digests if digest not in self._rows}

    def _remember(self, vectors: Mapping[str, bytes]) -> None:
        with self._lock:
            new = [digest for digest in vectors if digest not in self._rows]
            if not new:
                return
            numbers = np.frombuffer(b"".join(vectors[digest] for digest in new), _STORED_NUMBER)
            added = numbers.reshape(len(new), -1).astype(np.float32)
            self._matrix = added if self._matrix is None else np.concatenate([self._matrix, added])
            self._rows |= {digest: row for row, digest in enumerate(new, len(self._rows))}

    def _read(self, workspace: Workspace, digests: Collection[str]) -> dict[str, bytes]:
        query = select(Embedding.digest, Embedding.vector).where(Embedding.model == self.model)
        with workspace.db.read() as session:
            return {
                digest: vector
                for batch in batches(digests)
                for digest, vector in session.execute(query.where(Embedding.digest.in_(batch)))
            }

    def _compute(self, workspace: Workspace, digests: Collection[str]) -> dict[str, bytes]:
        """Return each revision's vector, which is the mean of its passages' vectors."""
        with workspace.db.read() as session:
            manifests = {digest: files[:1] for digest, files in searchable_files(session, digests).items() if files}
            texts = read_texts(session, manifests)
        limits = workspace.settings.limits
        by_digest = {digest: passages.of_skill(found, limits) for digest, found in texts.items() if found}
        if not by_digest:
            return {}
        every_text = [passage for found in by_digest.values() for passage in found]
        vectors = iter(_normalised(self._embedder.embed(every_text)))
        sums = [sum(next(vectors) for _ in found) for found in by_digest.values()]
        packed = _normalised(np.array(sums)).astype(_STORED_NUMBER)
        return {digest: vector.tobytes() for digest, vector in zip(by_digest, packed, strict=True)}

    def _store(self, workspace: Workspace, vectors: Mapping[str, bytes]) -> None:
        if not vectors:
            return
        # A conflict means that a clean-up has deleted one of the revisions. The others are worked out again.
        with suppress(Conflict), workspace.db.write() as session:
            common = {"model": self.model, "embedded_at": now()}
            rows = [common | {"digest": digest, "vector": vectors[digest]} for digest in sorted(vectors)]
            insert_missing(session, Embedding, rows)


def _normalised(vectors: Vectors) -> Vectors:
    """Scale each row to a length of 1. A row of zeros stays as it is."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    scaled: Vectors = vectors / np.maximum(lengths, np.finfo(np.float32).tiny)
    return scaled
