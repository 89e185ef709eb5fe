"""Serving: a cached bare repository that holds one commit without parents, and no object outside that commit."""

import hashlib
import json
import re
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

from skillpin.domain.outlets.rendition import ServedFile
from skillpin.domain.skill.tree import FOLDER
from skillpin.errors import Refusal
from skillpin.settings import Settings
from skillpin.upstream.git import cache
from skillpin.upstream.git.process import GitFailed, GitRunner
from skillpin.upstream.net import failures
from skillpin.upstream.net.remote import GitOptions

_BRANCH = "main"
# Nothing in the commit depends on when or where it is made.
_COMMIT = f"commit refs/heads/{_BRANCH}\ncommitter skillpin <skillpin@invalid> 0 +0000\ndata 16\nApproved skills\n"
_RECORD = "skillpin-contents.json"
_CONFIG = {
    "fastimport.unpackLimit": "0",
    # One commit gains little from deltas, and a client waits while it is packed.
    "pack.window": "0",
    "pack.compression": "1",
    "repack.writeBitmaps": "false",
    "uploadpack.allowFilter": "true",
    "uploadpack.allowAnySHA1InWant": "true",
}
_ERROR_PACKET = re.compile(rb"[0-9a-f]{4}ERR ")

ReadFolders = Callable[[Collection[str]], Iterable[ServedFile]]
"""A function that gives the files in these folders, with their paths from the repository's root."""


@dataclass(frozen=True)
class Contents:
    """What a commit is to hold."""

    files: Sequence[ServedFile]
    """The few files outside the folders."""
    folders: Mapping[str, str]
    """For the path of each folder, a key that changes whenever its files do."""

    def summary(self) -> dict[str, Any]:
        """Describe the contents in plain values, which are equal exactly if the commits are."""
        return {"files": [[path, mode, data.hex()] for path, mode, data in self.files], "folders": dict(self.folders)}


@dataclass(frozen=True)
class ClientRequest:
    """One request of Git's smart HTTP protocol."""

    body: bytes | None
    """None for the first request, which asks what the server has and can do."""
    is_version_2: bool


class ServedRepository:
    """The repository in one folder of the cache. The caller holds the folder's lock, and alone to change it."""

    def __init__(self, settings: Settings, path: Path) -> None:
        self._path = path
        self._git = GitRunner(settings.git_timeout, path, GitOptions(_CONFIG), memory=settings.git_memory)

    def holds(self, contents: Contents) -> bool:
        """Tell whether the repository is whole, and its commit has exactly these contents."""
        return self._summary() == contents.summary()

    def discard(self) -> None:
        """Delete the repository."""
        cache.wipe(self._path)

    def rebuild(self, contents: Contents, read_folders: ReadFolders) -> None:
        """Replace the repository with a new one. Folders that have not changed are copied over without being read."""
        trees = self._unchanged_trees(contents)
        new_path = self._path.with_name("next")
        cache.wipe(new_path)
        git = replace(self._git, git_dir=new_path)
        git.run("init", "--quiet", "--bare", "--template=", "--object-format=sha1", f"--initial-branch={_BRANCH}")
        alternates = new_path / "objects/info/alternates"
        if trees:
            alternates.write_text(f"../../{self._path.name}/objects\n")
        changed = read_folders(contents.folders.keys() - trees.keys())
        git.run("fast-import", "--quiet", "--depth=0", stdin_bytes=_import_stream(trees, contents.files, changed))
        if trees:
            git.run("repack", "-a", "-d", "-n", "--quiet")  # It copies only what the new commit reaches.
            alternates.unlink()
        record = {"contents": contents.summary(), "sizes": _sizes(new_path), "checksums": _checksums(new_path)}
        (new_path / _RECORD).write_text(json.dumps(record))
        self.discard()
        new_path.rename(self._path)

    def answer(self, request: ClientRequest) -> IO[bytes]:
        """Return Git's answer in a temporary file, so that a slow client keeps no process and no lock.

        Raise GitFailed if the repository is damaged.
        """
        environment = {"GIT_PROTOCOL": "version=2"} if request.is_version_2 else {}
        git = replace(self._git, options=GitOptions(_CONFIG, environment))
        flags = ["--advertise-refs"] if request.body is None else []
        command = ["upload-pack", "--stateless-rpc", "--strict", *flags, str(self._path.absolute())]
        with ExitStack() as on_failure:
            answer = on_failure.enter_context(tempfile.TemporaryFile(dir=self._path.parent))
            if request.body is None and not request.is_version_2:
                answer.write(b"001e# service=git-upload-pack\n0000")
            try:
                with git.stream(*command, stdin_bytes=request.body or b"") as output:
                    shutil.copyfileobj(output, answer)
            except GitFailed as failed:
                if self._record()["checksums"] != _checksums(self._path):
                    raise
                answer.seek(0)
                # Git's own refusal, as of an object that it does not have, is passed on for the client to show.
                if not _ERROR_PACKET.match(answer.read(8)):
                    cause = failures.error_summary(str(failed))
                    raise Refusal("bad_request", f"Git does not understand that request: {cause}.") from None
            answer.seek(0)
            on_failure.pop_all()
        return answer

    def _record(self) -> Any:
        return json.loads((self._path / _RECORD).read_bytes())

    def _summary(self) -> dict[str, Any] | None:
        """Return the summary of what was built, or None if a file was lost or cut short since."""
        try:
            record = self._record()
            return dict(record["contents"]) if record["sizes"] == _sizes(self._path) else None
        except (OSError, ValueError):
            return None

    def _unchanged_trees(self, contents: Contents) -> dict[str, str]:
        """Return the tree id of each folder that the present commit holds as it is wanted."""
        summary = self._summary()
        if not summary:
            return {}
        unchanged = [path for path, key in contents.folders.items() if summary["folders"].get(path) == key]
        listing = self._git.run("ls-tree", "-r", "-d", "-z", "--format=%(objectname)%(path)", _BRANCH).decode()
        ids = {entry[40:]: entry[:40] for entry in listing.split("\0")}
        return {path: ids[path] for path in unchanged}


def _import_stream(trees: Mapping[str, str], *groups: Iterable[ServedFile]) -> Iterator[bytes]:
    """Yield the input from which `git fast-import` makes the commit."""
    yield _COMMIT.encode()
    for path, tree in trees.items():
        yield f"M {FOLDER} {tree} {_quoted(path)}\n".encode()
    for files in groups:
        for path, mode, content in files:
            yield f"M {mode} inline {_quoted(path)}\ndata {len(content)}\n".encode()
            yield content


def _quoted(path: str) -> str:
    """Quote a path as C does, so that no character in it can end the command."""
    escaped = re.sub(r'["\\\x00-\x1f]', lambda found: f"\\{ord(found[0]):03o}", path)
    return f'"{escaped}"'


def _sizes(repository: Path) -> dict[str, int]:
    return {name: path.stat().st_size for name, path in _files(repository).items()}


def _checksums(repository: Path) -> dict[str, str]:
    checksums = {}
    for name, path in _files(repository).items():
        with path.open("rb") as file:
            checksums[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return checksums


def _files(repository: Path) -> dict[str, Path]:
    paths = [path for path in repository.rglob("*") if path.is_file() and path.name != _RECORD]
    return {str(path.relative_to(repository)): path for path in paths}
