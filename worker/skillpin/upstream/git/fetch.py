"""Fetch: bring one commit into the cache, without the files that nobody asks for."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from skillpin.errors import Refusal, SyncFailure
from skillpin.settings import Settings
from skillpin.upstream.git import cache
from skillpin.upstream.git.history import DEPTH, History
from skillpin.upstream.git.process import GitFailed, GitOutOfMemory, GitRunner
from skillpin.upstream.git.resolve import ResolvedRef
from skillpin.upstream.git.snapshot import GitSnapshot
from skillpin.upstream.net import failures

_TRACKED_REF = "refs/tracked"
# It outlasts the sync, so that the next one is sent only the commits that are new.
_HISTORY_REF = "refs/history"
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no")
_BLOBLESS = "--filter=blob:none"
_BLOBS_PER_REQUEST = 50_000
# Git needs allocations of this size for its own work.
_MIN_ALLOCATION_LIMIT = 32 << 20
# Each sync adds two packs. Emptying the cache is cheaper than repacking it, since little is fetched again.
_MAX_PACKS = 64
_DISK_ERRORS = ("No space left", "File too large", "quota exceeded", "Read-only file system")


class _NeedsWholeCommit(GitFailed):
    """The server left files out of the commit, but will not send them singly."""


class _FileTooLarge(GitFailed):
    """The server began to send a file that no skill could hold."""


class DamagedCache(SyncFailure):
    """The fetch failed in a way that a damaged cache could explain. The cache is wiped, so a second try may succeed."""


@contextmanager
def fetch_commit(
    settings: Settings, resolved: ResolvedRef, meanwhile: Callable[[], None] | None = None
) -> Iterator[GitSnapshot]:
    """Fetch a commit and its trees. Its files are fetched on demand, and can be read until the block ends.

    `meanwhile` is called whenever Git has begun to download files, for work that need not wait for them.
    """
    try:
        with cache.locked_folder(settings.cache, resolved.address.key, resolved.choice.ref) as folder:
            fetcher = _Fetcher(settings, resolved, folder, meanwhile)
            with fetcher.wiping_on_failure():
                yield fetcher.snapshot()
    except GitFailed as failed:
        raise _as_damaged_cache(_classify(settings, resolved, failed)) from None
    except GitOutOfMemory as failure:
        raise _as_damaged_cache(failure) from None
    except OSError as error:
        disk_failure = _disk_failure(settings, error.strerror or str(error))
        if isinstance(error, FileNotFoundError | NotADirectoryError):
            # Even a new cache may be deleted while it fills, and its lock with it.
            raise _as_damaged_cache(disk_failure) from None
        raise disk_failure from None


def _as_damaged_cache(failure: SyncFailure) -> DamagedCache:
    return DamagedCache(failure.code, failure.cause, remedy=failure.remedy)


def _classify(settings: Settings, resolved: ResolvedRef, failed: GitFailed) -> SyncFailure:
    summary = failures.error_summary(str(failed))
    if _is_disk_error(failed):
        return _disk_failure(settings, summary)
    if "unadvertised object" in summary or "expected commit type" in summary:
        message = f"{resolved.choice.ref} names no commit that this server gives out. Track a branch or a tag."
        return SyncFailure("ref_not_found", message)
    return failures.unreachable(resolved.remote.url, summary)


def _is_disk_error(failed: GitFailed) -> bool:
    return any(error in str(failed) for error in _DISK_ERRORS)


def _disk_failure(settings: Settings, cause: str) -> SyncFailure:
    message = f"The cache in {settings.cache} cannot be used: {cause}. Check its free space and permissions."
    return SyncFailure("cache_failed", message)


class _Fetcher:
    """Fetches into one folder of the cache, as a shallow clone that leaves files out until they are needed."""

    def __init__(
        self, settings: Settings, resolved: ResolvedRef, folder: Path, meanwhile: Callable[[], None] | None
    ) -> None:
        self._meanwhile = meanwhile
        self._settings = settings
        self._resolved = resolved
        self._folder = folder
        self._local_git = GitRunner(settings.git_timeout, folder, memory=settings.git_memory)
        self._remote_git = replace(
            self._local_git, options=resolved.remote.git_options(settings), watch=self._check_size
        )
        # This file exists if the server cannot send files singly.
        self._whole_commits_marker = folder / "skillpin-whole-commits"
        self._size_before = 0

    @contextmanager
    def wiping_on_failure(self) -> Iterator[None]:
        """Wipe the cache after any failure that is not plainly the server's."""
        try:
            yield
        except (GitFailed, GitOutOfMemory):
            cache.wipe(self._folder)
            raise
        except Refusal:
            if any(self._folder.glob("objects/pack/tmp_*")):
                cache.wipe(self._folder)  # Git was stopped halfway.
            raise

    def snapshot(self) -> GitSnapshot:
        """Fetch the ref. It may have moved since it was resolved; what arrives is what is scanned."""
        whole = self._whole_commits_marker.exists()
        sizes = self._pack_sizes()
        is_too_large = len(sizes) > _MAX_PACKS or sum(sizes) > self._settings.limits.max_source_bytes
        if not sizes or is_too_large:
            self._reset_cache(whole)
        self._fetch_ref(whole)
        commit = self._local_git.run("rev-parse", "--verify", f"{_TRACKED_REF}^{{commit}}").decode().strip()
        return GitSnapshot(self._local_git, commit, self._settings.limits, self._fetch_files, self._fetch_history)

    def _reset_cache(self, whole: bool) -> None:
        cache.wipe(self._folder)
        object_format = "sha1" if len(self._resolved.choice.commit) == 40 else "sha256"
        self._local_git.run("init", "--quiet", "--bare", "--template=", f"--object-format={object_format}")
        if whole:
            self._whole_commits_marker.touch()

    def _fetch_ref(self, whole: bool, depth: int = 1, into: str = _TRACKED_REF) -> None:
        self._size_before = sum(self._pack_sizes())
        refspec = f"+{self._resolved.choice.full_name}:{into}"
        filters = () if whole else (_BLOBLESS,)
        self._fetch(self._remote_git, f"--depth={depth}", *filters, "origin", refspec)

    def _fetch_history(self) -> History:
        """Fetch the ref's latest commits and their trees."""
        with self.wiping_on_failure():
            self._fetch_ref(self._whole_commits_marker.exists(), DEPTH, _HISTORY_REF)
            shallow = self._folder / "shallow"
            cut_at = shallow.read_text().split() if shallow.exists() else []
            return History(self._local_git, _HISTORY_REF, cut_at)

    def _fetch_files(self, oids: list[str], folders: Callable[[], set[str]]) -> bool:
        """Fetch these files, or the whole commit from a server that will not send them singly."""
        try:
            return self._fetch_blobs(oids, folders)
        except _NeedsWholeCommit:
            self._reset_cache(whole=True)
            self._fetch_ref(whole=True)
            return True

    def _fetch_blobs(self, oids: list[str], folders: Callable[[], set[str]]) -> bool:
        """Fetch files by their ids. Return False if files too large for any skill were skipped.

        A file that is asked for by id comes whatever its size. If one proves too large, the transfer is stopped
        and the files' folders are asked for instead, because a size filter applies to what is in a folder.
        """
        if self._whole_commits_marker.exists():
            raise GitFailed("error: files are missing from the commit")
        largest = self._settings.limits.largest_file
        try:
            self._fetch_objects(self._size_limited_git(largest), oids, _BLOBLESS)
            return True
        except _FileTooLarge:
            self._remove_partial_packs()
        try:
            self._fetch_objects(self._remote_git, sorted(folders()), "--refetch", f"--filter=blob:limit={largest + 1}")
            return False
        except GitFailed:  # The server does not filter by size.
            self._remove_partial_packs()
        self._fetch_objects(self._remote_git, oids, _BLOBLESS)
        return True

    def _size_limited_git(self, largest: int) -> GitRunner:
        """Return a runner that fails at the header of a file over `largest` bytes, by refusing it the memory."""
        options = self._remote_git.options
        config = {**options.config, "core.bigFileThreshold": str(1 << 62)}
        environment = {**options.environment, "GIT_ALLOC_LIMIT": str(max(largest + 1, _MIN_ALLOCATION_LIMIT))}
        return replace(self._remote_git, options=replace(options, config=config, environment=environment))

    def _remove_partial_packs(self) -> None:
        for path in self._folder.glob("objects/pack/tmp_*"):
            path.unlink()

    def _fetch_objects(self, git: GitRunner, oids: list[str], *options: str) -> None:
        for start in range(0, len(oids), _BLOBS_PER_REQUEST):
            batch = "\n".join(oids[start : start + _BLOBS_PER_REQUEST]).encode() + b"\n"
            try:
                self._fetch(git, *options, "--stdin", "origin", stdin_bytes=batch)
            except GitFailed as failed:
                if "unadvertised object" in str(failed):
                    raise _NeedsWholeCommit from None
                raise
            except SyncFailure as failure:
                if failure.code == "ref_not_found":
                    raise _NeedsWholeCommit from None
                raise

    def _fetch(self, git: GitRunner, *args: str, stdin_bytes: bytes = b"") -> None:
        """Run `git fetch`, and classify its failure."""
        # Asked for blobs, Git's usual negotiation concludes that the commit at hand already has them.
        options = ("-c", "fetch.negotiationAlgorithm=noop") if stdin_bytes else ()
        remote = self._resolved.remote
        try:
            with git.stream("-c", "fetch.unpackLimit=1", *options, *_FETCH, *args, stdin_bytes=stdin_bytes) as output:
                if stdin_bytes and self._meanwhile:
                    self._meanwhile()
                output.read()
        except GitFailed as failed:
            if "attempting to allocate" in str(failed):
                raise _FileTooLarge(*failed.args) from None
            if _is_disk_error(failed):  # Git then also reports the download that it broke off.
                raise
            server_failure = remote.failure_from(str(failed))
            raise server_failure or failed from None
        limit_failure = self._check_size()
        if limit_failure:
            cache.wipe(self._folder)
            raise limit_failure

    def _check_size(self) -> SyncFailure | None:
        """Return a failure if this sync has fetched more than a source may hold."""
        limits = self._settings.limits
        if sum(self._pack_sizes()) - self._size_before > limits.max_source_bytes:
            return limits.exceeded("max_source_bytes", "to fetch")
        return None

    def _pack_sizes(self) -> list[int]:
        """Return the sizes of the finished packs, and of one that is still arriving."""
        sizes = []
        with suppress(OSError), os.scandir(self._folder / "objects" / "pack") as entries:
            for entry in entries:
                if entry.name.endswith(".pack") or entry.name.startswith("tmp_pack"):
                    with suppress(FileNotFoundError):
                        sizes.append(entry.stat().st_size)
        return sizes
