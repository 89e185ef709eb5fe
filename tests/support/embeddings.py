"""An OpenAI-compatible embeddings API, and the name of a real model on the hub."""

import json
import re
import zlib

from tests.support.http_server import HttpServer, Response

HUB_MODEL = "Xenova/all-MiniLM-L6-v2"
_MEANINGS = {"automobile": "car", "vehicle": "car", "loaf": "bread", "hound": "dog"}
_FILLER = {"a", "and", "do", "for", "the", "use", "work"}


class FakeEmbeddings(HttpServer):
    """A text's vector counts its words, and a few synonyms count as one word."""

    KEY = "the-key-of-the-embeddings-api"

    def __init__(self):
        super().__init__()
        self.length = 509
        self.settings = {
            "SKILLPIN_EMBEDDING_URL": f"{self.url}/v1/",
            "SKILLPIN_EMBEDDING_MODEL": "counter",
            "SKILLPIN_EMBEDDING_KEY": self.KEY,
        }

    @property
    def texts(self):
        return [text for request in self.requests for text in json.loads(request.body)["input"]]

    def answer(self, request):
        if (request.method, request.path) != ("POST", "/v1/embeddings"):
            return Response(404)
        if request.headers["Authorization"] != f"Bearer {self.KEY}":
            return Response(401)
        texts = json.loads(request.body)["input"]
        if not all(texts):
            return Response(400)
        data = [{"index": index, "embedding": self._vector(text)} for index, text in enumerate(texts)]
        return Response(200, json.dumps({"data": data[::-1]}).encode())

    def _vector(self, text):
        vector = [0] * self.length
        for word in re.findall(r"\w+", text.lower()):
            if word not in _FILLER:
                vector[zlib.crc32(_MEANINGS.get(word, word).encode()) % self.length] += 1
        return vector
