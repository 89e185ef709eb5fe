"""A model behind an OpenAI-compatible embeddings address."""

import hashlib
import json
from collections.abc import Sequence
from functools import partial

import numpy as np

from skillpin.errors import SyncFailure
from skillpin.settings import Settings
from skillpin.upstream.embeddings.interface import ModelUnavailable, Vectors
from skillpin.upstream.net.deadline import run_with_deadline
from skillpin.upstream.net.http import HttpClient, Reply
from skillpin.upstream.net.remote import Remote, checked_ips, proxy_for

_TEXTS_IN_A_REQUEST = 32
_SECONDS_FOR_A_QUERY = 5
_ADVICE = "Check SKILLPIN_EMBEDDING_URL, SKILLPIN_EMBEDDING_MODEL and SKILLPIN_EMBEDDING_KEY."


class Endpoint:
    """Asks `SKILLPIN_EMBEDDING_URL` for vectors. Making one sends a first request, to learn their length."""

    def __init__(self, settings: Settings, http: HttpClient) -> None:
        self._settings = settings
        self._http = http
        self._url = f"{settings.embedding_url}/embeddings"
        self._length = self._request(["skillpin"]).shape[1]
        self.id = hashlib.sha256(f"{settings.embedding_model} {self._length}".encode()).hexdigest()[:16]

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return a vector for each text."""
        starts = range(0, len(texts), _TEXTS_IN_A_REQUEST)
        parts = [self._request(texts[start : start + _TEXTS_IN_A_REQUEST]) for start in starts]
        if any(part.shape[1] != self._length for part in parts):
            raise ModelUnavailable(f"{self._url} has changed the length of its vectors, so it runs another model.")
        return np.concatenate(parts)

    def _request(self, texts: Sequence[str]) -> Vectors:
        reply = self._post_in_time(texts)
        if reply.status != 200:
            raise ModelUnavailable(f"{self._url} answered HTTP {reply.status}. {_ADVICE}")
        unusable = ModelUnavailable(f"{self._url} did not answer with one vector for each text. {_ADVICE}")
        try:
            items = sorted(json.loads(reply.body)["data"], key=lambda item: item.get("index", 0))
            vectors = np.array([item["embedding"] for item in items], np.float32)
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
            raise unusable from None
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
            raise unusable
        return vectors

    def _post_in_time(self, texts: Sequence[str]) -> Reply:
        """Send the texts. One alone is most likely a query, for which somebody waits."""
        if len(texts) > 1:
            return self._post(texts)
        try:
            return run_with_deadline(_SECONDS_FOR_A_QUERY, partial(self._post, texts))
        except TimeoutError:
            raise ModelUnavailable(f"{self._url} did not answer within {_SECONDS_FOR_A_QUERY} s. {_ADVICE}") from None

    def _post(self, texts: Sequence[str]) -> Reply:
        body = {"model": self._settings.embedding_model, "input": list(texts)}
        key = self._settings.embedding_key
        try:
            ips = checked_ips(self._url, self._settings)
            remote = Remote(self._url, key and f"Bearer {key}", ips, proxy_for(self._url))
            return self._http.post(remote, "", json.dumps(body).encode(), {"Content-Type": "application/json"})
        except SyncFailure as failure:
            raise ModelUnavailable(failure.message) from None
