"""Merging and comparing files with Git, outside any repository of a source."""

import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from skillpin.domain.authoring.applying import Files
from skillpin.domain.authoring.merging import MergedText, Texts
from skillpin.domain.skill.tree import join
from skillpin.errors import SyncFailure
from skillpin.upstream.git.process import GitFailed, GitRunner

_TIMEOUT = 120


def merge_text(texts: Texts) -> MergedText:
    """Merge the lines of one file three ways. They conflict if the result depends on which side is favoured."""
    git = GitRunner(_TIMEOUT)
    with _on_disk(texts) as paths:
        favouring_upstream = git.run("merge-file", "-p", "--theirs", *paths)
        favouring_patch = git.run("merge-file", "-p", "--ours", *paths)
    return MergedText(favouring_upstream, favouring_upstream != favouring_patch)


def text_with_markers(texts: Texts) -> bytes:
    """Return the merge with markers around its conflicts. It is for a person to edit, and is never stored."""
    command = ("merge-file", "-p", "--diff3", "-L", "the patch", "-L", "before both", "-L", "upstream")
    marked = b""
    git = GitRunner(_TIMEOUT)
    # Git exits with the number of conflicts.
    with _on_disk(texts) as paths, suppress(GitFailed), git.stream(*command, *paths) as output:
        marked = output.read()
    if not marked:
        raise _failure("it gave no result")
    return marked


def git_diff(old: Files, new: Files, folder: str) -> bytes:
    """Return the difference as `git apply` takes it in a repository that has the skill in `folder`."""
    commits = _commit("old", old, folder) + _commit("new", new, folder)
    with _scratch_folder() as scratch:
        git = GitRunner(_TIMEOUT, git_dir=scratch)
        git.run("init", "--quiet", "--bare", "--template=")
        git.run("fast-import", "--quiet", stdin_bytes=commits)
        return git.run("diff-tree", "--patch", "--binary", "old", "new")


def _commit(branch: str, files: Mapping[str, tuple[str, bytes]], folder: str) -> bytes:
    """Write a commit of these files in the language of `git fast-import`."""
    parts = [f"commit refs/heads/{branch}\ncommitter skillpin <> 0 +0000\ndata 0\n".encode()]
    for path, (mode, data) in files.items():
        quoted = json.dumps(join(folder, path), ensure_ascii=False)
        parts += [f"M {mode} inline {quoted}\ndata {len(data)}\n".encode(), data, b"\n"]
    return b"".join(parts)


@contextmanager
def _on_disk(texts: Texts) -> Iterator[list[str]]:
    with _scratch_folder() as scratch:
        for side, data in texts._asdict().items():
            (scratch / side).write_bytes(data)
        yield [str(scratch / side) for side in texts._fields]


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix="skillpin-") as scratch:
            yield Path(scratch)
    except (GitFailed, OSError) as error:
        raise _failure(str(error)) from error


def _failure(cause: str) -> SyncFailure:
    return SyncFailure("merge_failed", f"Git could not work on a patch: {cause}. Check the free space in TMPDIR.")
