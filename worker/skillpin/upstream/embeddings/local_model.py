"""An ONNX model that runs in this process, from a folder or from the Hugging Face hub."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from huggingface_hub.utils.tqdm import disable_progress_bars
from tokenizers import Tokenizer, Truncation

from skillpin.upstream.embeddings.interface import ModelUnavailable, NotDownloaded, Vectors

_TOKENIZER = "tokenizer.json"
_WEIGHTS = "onnx/model.onnx"
_TRUNCATION = Truncation(128)
_ONLY_FATAL_ERRORS = 4
_SECONDS_FOR_THE_HUB = 10


class LocalModel:
    """A sentence model. A text's vector is the mean of its tokens' vectors, unless the model pools them itself."""

    def __init__(self, tokenizer: Path, weights: Path) -> None:
        options = onnxruntime.SessionOptions()
        # Texts are short, and the server's other work needs the other cores.
        options.intra_op_num_threads = 1
        options.log_severity_level = _ONLY_FATAL_ERRORS
        onnxruntime.disable_telemetry_events()
        try:
            self._tokenizer = Tokenizer.from_file(tokenizer).compile()
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            with weights.open("rb") as file:
                self.id = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        except Exception as error:  # The errors of these two libraries have no other base.
            raise ModelUnavailable(
                f"The model in {tokenizer.parent} cannot be loaded: {_brief(error)}. "
                "Replace its files, or name another in SKILLPIN_EMBEDDING_MODEL."
            ) from None
        self._inputs = {each.name for each in self._session.get_inputs()}
        pools_itself = any(each.name == "sentence_embedding" for each in self._session.get_outputs())
        self._output = "sentence_embedding" if pools_itself else self._session.get_outputs()[0].name

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return a vector for each text. They go one by one, since padding costs a CPU more than a batch saves."""
        try:
            return np.stack([self._embed_one(text) for text in texts]).astype(np.float32)
        except Exception as error:
            advice = "Name a model for sentence embeddings in SKILLPIN_EMBEDDING_MODEL."
            raise ModelUnavailable(f"The model cannot embed a text: {_brief(error)}. {advice}") from None

    def _embed_one(self, text: str) -> Vectors:
        tokens = self._tokenizer.encode(text, padding=None, truncation=_TRUNCATION)
        offered = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
        inputs = {name: np.array([values], np.int64) for name, values in offered.items() if name in self._inputs}
        (output,) = self._session.run([self._output], inputs)
        vector: Vectors = output.reshape(-1, output.shape[-1]).mean(axis=0)
        return vector


def from_folder(folder: Path) -> LocalModel:
    """Load the model in a folder, which is laid out like a repository of the hub or like an export of Optimum."""
    candidates = [path for path in (folder / _WEIGHTS, folder / "model.onnx") if path.is_file()]
    if not candidates or not (folder / _TOKENIZER).is_file():
        raise ModelUnavailable(
            f"{folder} does not hold {_TOKENIZER} and model.onnx or {_WEIGHTS}. Check SKILLPIN_EMBEDDING_MODEL."
        )
    return LocalModel(folder / _TOKENIZER, candidates[0])


def from_hub_cache(name: str) -> LocalModel:
    """Load a model that was downloaded before. This makes no request, so the model never changes by itself."""
    if not re.fullmatch(r"[\w.-]+(/[\w.-]+)?", name):
        raise ModelUnavailable(f"{name} is neither a folder nor a name on the hub. Check SKILLPIN_EMBEDDING_MODEL.")
    tokenizer = try_to_load_from_cache(name, _TOKENIZER)
    weights = try_to_load_from_cache(name, _WEIGHTS)
    if not isinstance(tokenizer, str) or not isinstance(weights, str):
        raise NotDownloaded(f"{name} is not downloaded yet.")
    return LocalModel(Path(tokenizer), Path(weights))


def download(name: str) -> None:
    """Download a model's two files into the hub's cache. Neither of them is code."""
    disable_progress_bars()
    for file in (_TOKENIZER, _WEIGHTS):
        try:
            # This fails at once and says why, where a download would try again and again.
            get_hf_file_metadata(hf_hub_url(name, file), timeout=_SECONDS_FOR_THE_HUB)
            hf_hub_download(name, file)
        except Exception as error:  # The hub's client lets the errors of its HTTP library through.
            raise ModelUnavailable(
                f"{file} of {name} cannot be downloaded: {_brief(error)}. Check the network, and that "
                "SKILLPIN_EMBEDDING_MODEL names a model with ONNX weights, or a folder by its full path."
            ) from None


def _brief(error: Exception) -> str:
    """Return the first sentence of a library's error."""
    return " ".join(str(error).split()).partition(". ")[0][:200].rstrip(".")
