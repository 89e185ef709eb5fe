"""Fetch: bring one commit into the cache, without the files that nobody asks for."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from skillpin.errors import SyncFailure
from skillpin.settings import Settings
from skillpin.upstream.git import cache
from skillpin.upstream.git.process import GitFailed, GitRunner, GitStarved
from skillpin.upstream.git.resolve import Head
from skillpin.upstream.git.snapshot import GitSnapshot
from skillpin.upstream.net import failures
from skillpin.upstream.net.remote import Access

_TRACKED = "refs/tracked"
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no")
_BLOBLESS = "--filter=blob:none"
_BLOBS_PER_REQUEST = 50_000
_GITS_OWN_NEEDS = 32 << 20
# Each sync adds two packs. Starting afresh is cheaper than repacking: only trees come again.
_MOST_PACKS = 64
_DISK_TROUBLE = ("No space left", "File too large", "quota exceeded", "Read-only file system")


class _NeedsWholeCommit(GitFailed):
    """The server left files out of the commit, but will not send them singly."""


class _Oversized(GitFailed):
    """The server began to send a file that no skill could hold."""


class DamagedCache(SyncFailure):
    """The fetch failed in a way that a damaged cache could explain. The cache is wiped, so a second try may succeed."""


@contextmanager
def fetch_commit(settings: Settings, head: Head) -> Iterator[GitSnapshot]:
    """Fetch the commit and trees of `head`. Its files are fetched on demand, and can be read until the block ends."""
    try:
        with cache.borrow(settings.cache, head.address.key, head.choice.ref) as folder:
            fetcher = _Fetcher(settings, head, folder)
            with fetcher.wiping_on_failure():
                yield fetcher.snapshot()
    except GitFailed as failed:
        raise _as_damaged_cache(_explain(settings, head, failed)) from None
    except GitStarved as failure:
        raise _as_damaged_cache(failure) from None
    except OSError as error:
        failure_of_disk = _disk_failure(settings, error.strerror or str(error))
        if isinstance(error, FileNotFoundError | NotADirectoryError):
            # Even a new cache may be deleted while it fills, and its lock with it.
            raise _as_damaged_cache(failure_of_disk) from None
        raise failure_of_disk from None


def _as_damaged_cache(failure: SyncFailure) -> DamagedCache:
    return DamagedCache(failure.code, failure.cause, remedy=failure.remedy)


def _explain(settings: Settings, head: Head, failed: GitFailed) -> SyncFailure:
    said = failures.last_words(str(failed))
    if _is_disk_trouble(failed):
        return _disk_failure(settings, said)
    if "unadvertised object" in said or "expected commit type" in said:
        message = f"{head.choice.ref} names no commit that this server gives out. Track a branch or a tag."
        return SyncFailure("ref_not_found", message)
    return failures.unreachable(head.remote.url, said)


def _is_disk_trouble(failed: GitFailed) -> bool:
    return any(sign in str(failed) for sign in _DISK_TROUBLE)


def _disk_failure(settings: Settings, cause: str) -> SyncFailure:
    message = f"The cache in {settings.cache} cannot be used: {cause}. Check its free space and permissions."
    return SyncFailure("cache_failed", message)


class _Fetcher:
    def __init__(self, settings: Settings, head: Head, folder: Path) -> None:
        self._settings, self._head, self._folder = settings, head, folder
        self._local = GitRunner(settings.git_timeout, folder, memory=settings.git_memory)
        self._network = replace(self._local, access=head.remote.access(settings), watch=self._check_size)
        self._whole_marker = folder / "skillpin-whole-commits"
        self._size_before = 0

    @contextmanager
    def wiping_on_failure(self) -> Iterator[None]:
        """Wipe the cache after any failure that is not plainly the server's."""
        try:
            yield
        except (GitFailed, GitStarved):
            cache.wipe(self._folder)
            raise
        except SyncFailure:
            if any(self._folder.glob("objects/pack/tmp_*")):
                cache.wipe(self._folder)  # Git was stopped halfway.
            raise

    def snapshot(self) -> GitSnapshot:
        """Fetch the ref. It may have moved since it was resolved; what arrives is what is scanned."""
        whole = self._whole_marker.exists()
        sizes = self._pack_sizes()
        if not sizes or len(sizes) > _MOST_PACKS or sum(sizes) > self._settings.limits.max_source_bytes:
            self._start_afresh(whole)
        self._fetch_ref(whole)
        commit = self._local.run("rev-parse", "--verify", f"{_TRACKED}^{{commit}}").decode().strip()
        return GitSnapshot(self._local, commit, self._settings.limits, self._fetch_files)

    def _start_afresh(self, whole: bool) -> None:
        cache.wipe(self._folder)
        object_format = "sha1" if len(self._head.choice.commit) == 40 else "sha256"
        self._local.run("init", "--quiet", "--bare", "--template=", f"--object-format={object_format}")
        if whole:
            self._whole_marker.touch()

    def _fetch_ref(self, whole: bool) -> None:
        self._size_before = sum(self._pack_sizes())
        refspec = f"+{self._head.choice.full_name}:{_TRACKED}"
        filters = () if whole else (_BLOBLESS,)
        self._fetch(self._network, "--depth=1", *filters, "origin", refspec)

    def _fetch_files(self, oids: list[str], folders: Callable[[], set[str]]) -> bool:
        """Fetch these files, or the whole commit from a server that will not send them singly."""
        try:
            return self._fetch_blobs(oids, folders)
        except _NeedsWholeCommit:
            self._start_afresh(whole=True)
            self._fetch_ref(whole=True)
            return True

    def _fetch_blobs(self, oids: list[str], folders: Callable[[], set[str]]) -> bool:
        """A file that is asked for by its id comes whatever its size. A folder can be asked for with a limit."""
        if self._whole_marker.exists():
            raise GitFailed("error: files are missing from the commit")
        largest = self._settings.limits.largest_file
        try:
            self._fetch_objects(self._wary(largest), oids, _BLOBLESS)
            return True
        except _Oversized:
            self._drop_unfinished()
        try:
            self._fetch_objects(self._network, sorted(folders()), "--refetch", f"--filter=blob:limit={largest + 1}")
            return False
        except GitFailed:  # The server does not filter by size.
            self._drop_unfinished()
        self._fetch_objects(self._network, oids, _BLOBLESS)
        return True

    def _wary(self, largest: int) -> GitRunner:
        """A Git that gives up at the header of a larger file, when it is not allowed to make room for it."""
        access = self._network.access
        config = {**access.config, "core.bigFileThreshold": str(1 << 62)}
        environment = {**access.environment, "GIT_ALLOC_LIMIT": str(max(largest + 1, _GITS_OWN_NEEDS))}
        return replace(self._network, access=Access(config, environment))

    def _drop_unfinished(self) -> None:
        for path in self._folder.glob("objects/pack/tmp_*"):
            path.unlink()

    def _fetch_objects(self, git: GitRunner, oids: list[str], *options: str) -> None:
        for start in range(0, len(oids), _BLOBS_PER_REQUEST):
            batch = "\n".join(oids[start : start + _BLOBS_PER_REQUEST]).encode() + b"\n"
            try:
                self._fetch(git, *options, "--stdin", "origin", feed=batch)
            except GitFailed as failed:
                raise (_NeedsWholeCommit() if "unadvertised object" in str(failed) else failed) from None
            except SyncFailure as failure:
                raise (_NeedsWholeCommit() if failure.code == "ref_not_found" else failure) from None

    def _fetch(self, git: GitRunner, *args: str, feed: bytes = b"") -> None:
        # Asked for blobs, Git's usual negotiation concludes that the commit at hand already has them.
        options = ("-c", "fetch.negotiationAlgorithm=noop") if feed else ()
        remote = self._head.remote
        try:
            git.run("-c", "fetch.unpackLimit=1", *options, *_FETCH, *args, feed=feed)
        except GitFailed as failed:
            if "attempting to allocate" in str(failed):
                raise _Oversized(*failed.args) from None
            if _is_disk_trouble(failed):  # Git then also reports the download that it broke off.
                raise
            raise failures.from_git(remote.url, str(failed), bool(remote.authorization)) or failed from None
        if too_much := self._check_size():
            cache.wipe(self._folder)
            raise too_much

    def _check_size(self) -> SyncFailure | None:
        limits = self._settings.limits
        if sum(self._pack_sizes()) - self._size_before > limits.max_source_bytes:
            return limits.exceeded("max_source_bytes", "to fetch")
        return None

    def _pack_sizes(self) -> list[int]:
        """Of finished packs, and of one that is arriving."""
        sizes = []
        with suppress(OSError), os.scandir(self._folder / "objects" / "pack") as entries:
            for entry in entries:
                if entry.name.endswith(".pack") or entry.name.startswith("tmp_pack"):
                    with suppress(FileNotFoundError):
                        sizes.append(entry.stat().st_size)
        return sizes
