"""The files of many skills as one answer: a line of JSON that gives their sizes, and then their bytes in that order."""

import io
import json

Bundle = dict[str, dict[str, bytes]]
"""Contents by their skill's name, and then by their SHA-256."""


def write_bundle(bundle: Bundle) -> bytes:
    """Return the bytes that carry a bundle."""
    sizes = {name: {sha256: len(data) for sha256, data in contents.items()} for name, contents in bundle.items()}
    files = [data for contents in bundle.values() for data in contents.values()]
    return b"".join([json.dumps(sizes).encode(), b"\n", *files])


def read_bundle(data: bytes) -> Bundle:
    """Split an answer into its files. Whoever uses one checks its hash."""
    stream = io.BytesIO(data)
    sizes = json.loads(stream.readline())
    return {
        name: {sha256: stream.read(min(size, len(data))) for sha256, size in own.items()} for name, own in sizes.items()
    }
