"""What a local model and an embeddings address have in common."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol, TypeAlias

from skillpin.errors import Refusal

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Vectors: TypeAlias = "NDArray[np.float32]"
"""A matrix with one vector in each row."""


class ModelUnavailable(Refusal):
    """The embedding model cannot be loaded, or does not answer."""

    def __init__(self, message: str) -> None:
        super().__init__("model_unavailable", message)


class NotDownloaded(ModelUnavailable):
    """The model has a hub name, and this machine does not have its files yet."""


class Embedder(Protocol):
    """A model that is ready for use. Threads may share it."""

    id: str
    """It differs between two models whose vectors cannot be compared."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return a vector for each text. Raise ModelUnavailable if that fails."""
