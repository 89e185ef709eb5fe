"""Reading a feed as its specification says."""

import hashlib
import io
import zipfile
from urllib.parse import urljoin

INDEX = "/.well-known/agent-skills/index.json"


def entries(client, path):
    response = client.get(path + INDEX)
    assert response.status_code == 200, response.text
    return {entry["name"]: entry | {"url": urljoin(path + INDEX, entry["url"])} for entry in response.json()["skills"]}


def unpacked(client, entry):
    """Content and executable bit by path, once the archive has its digest."""
    data = client.get(entry["url"]).content
    assert f"sha256:{hashlib.sha256(data).hexdigest()}" == entry["digest"]
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {
            file.filename: (archive.read(file), bool(file.external_attr >> 16 & 0o100)) for file in archive.infolist()
        }
