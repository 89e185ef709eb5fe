"""Reading a feed as its specification says."""

import hashlib
import io
import subprocess
import zipfile
from urllib.parse import urljoin

from tests.support.app import tree_of
from tests.support.repos import GIT_ENV

INDEX = "/.well-known/agent-skills/index.json"
PLUGIN = "plugins/skillpin"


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


def git(*args, code=0):
    """Run Git as a laptop would, with its strictest checks of what arrives. Return what it printed."""
    strict = ("-c", "transfer.fsckObjects=true", "-c", "core.protectHFS=true", "-c", "core.autocrlf=true")
    environment = GIT_ENV | {"GIT_ALLOW_PROTOCOL": "http", "GIT_TERMINAL_PROMPT": "0"}
    done = subprocess.run(["git", *strict, *map(str, args)], env=environment, capture_output=True, text=True)
    assert done.returncode == code, done.stderr
    return (done.stdout + done.stderr).strip()


def skills_in(plugin):
    """Content by path, of the skills in a plugin's folder."""
    return {path: content for path, (content, _) in tree_of(plugin / "skills").items()}


def cloned(url, folder):
    """Content by path, of the skills in a new shallow clone."""
    git("clone", "--depth", "1", url, folder)
    return skills_in(folder / PLUGIN)
