"""The embedding model of a process. It is loaded when first needed, and left alone for a while after a failure."""

import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from skillpin.services.core.workspace import Workspace
from skillpin.upstream.embeddings.interface import Embedder, ModelUnavailable, NotDownloaded

if TYPE_CHECKING:
    from skillpin.services.search.meaning.vectors import VectorIndex

log = logging.getLogger(__name__)

T = TypeVar("T")
_SECONDS_BEFORE_RETRY = 30


def with_model(workspace: Workspace, work: Callable[["VectorIndex"], T], may_download: bool = False) -> T | None:
    """Return the result of `work`, or None if no model is set or it cannot be had now.

    Unless the caller may wait for a download, that runs in the background, for later callers.
    """
    if not workspace.settings.embedding_model:
        return None
    model = workspace.shared(_Model)
    if time.monotonic() < model.retry_at:
        return None
    try:
        return _run(workspace, work, may_download)
    except NotDownloaded:
        model.download_in_background(workspace)
    except ModelUnavailable as failure:
        if failure.message != model.logged_failure:
            log.warning("Search compares only words for now. %s", failure.message)
        model.logged_failure = failure.message
    return None


def require_model(workspace: Workspace, work: Callable[["VectorIndex"], T]) -> T:
    """Return the result of `work`, after downloading the model if need be. Raise ModelUnavailable if it fails."""
    return _run(workspace, work, may_download=True)


def _run(workspace: Workspace, work: Callable[["VectorIndex"], T], may_download: bool) -> T:
    model = workspace.shared(_Model)
    try:
        result = work(model.index(workspace, may_download))
    except NotDownloaded:
        raise
    except ModelUnavailable:
        model.set_aside()
        raise
    model.logged_failure = None
    return result


class _Model:
    """What a process knows of its model. Threads share it."""

    def __init__(self) -> None:
        self.retry_at = 0.0
        self.logged_failure: str | None = None
        self._index: VectorIndex | None = None
        self._loading = threading.Lock()
        self._downloading = threading.Lock()

    def index(self, workspace: Workspace, may_download: bool) -> "VectorIndex":
        """Return the loaded model with its vectors."""
        if may_download:
            with suppress(NotDownloaded):
                return self._load(workspace)
            from skillpin.upstream.embeddings.local_model import download

            download(str(workspace.settings.embedding_model))
        return self._load(workspace)

    def set_aside(self) -> None:
        """Stop using the model for a while, and then load it afresh."""
        self._index = None
        self.retry_at = time.monotonic() + _SECONDS_BEFORE_RETRY

    def download_in_background(self, workspace: Workspace) -> None:
        """Start the download, unless it has been started."""

        def download() -> None:
            try:
                with_model(workspace, lambda _index: None, may_download=True)
            finally:
                self._downloading.release()

        if self._downloading.acquire(blocking=False):
            threading.Thread(target=download, daemon=True).start()

    def _load(self, workspace: Workspace) -> "VectorIndex":
        index = self._index
        if index:
            return index
        try:
            from skillpin.services.search.meaning.vectors import VectorIndex

            if workspace.settings.embedding_url:
                # Outside the lock, so that requests do not queue up behind an address that is silent.
                index = VectorIndex(_endpoint(workspace))
                self._index = index
                return index
            with self._loading:
                index = self._index or VectorIndex(_local_model(workspace))
                self._index = index
                return index
        except ImportError as error:
            message = f"The extra `semantic` is not installed ({error}). Install skillpin again with `[semantic]`."
            raise ModelUnavailable(message) from None


def _endpoint(workspace: Workspace) -> Embedder:
    from skillpin.upstream.embeddings.endpoint import Endpoint

    return Endpoint(workspace.settings, workspace.http)


def _local_model(workspace: Workspace) -> Embedder:
    from skillpin.upstream.embeddings import local_model

    name = str(workspace.settings.embedding_model)
    path = Path(os.path.expanduser(name))
    if name.startswith(("/", ".", "~")) or os.path.isdir(path):
        return local_model.from_folder(path)
    return local_model.from_hub_cache(name)
