"""Bring a folder in step with what is served, or with its lock file."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from skillpin.domain.outlets.delivery import Poll, ServedSet, ServedSkill, Supplier, name_hash
from skillpin.domain.outlets.holdings import Holdings
from skillpin.domain.outlets.prompt_index import DESCRIPTIONS_FILE
from skillpin.domain.skill.revision import File
from skillpin.domain.sync.report import Fault
from skillpin.errors import Refusal
from skillpin.folders.checkout import ignored_file_warnings
from skillpin.folders.ledger import SkillsFolder, Written
from skillpin.folders.loadable import loadable_files, loading_warnings
from skillpin.folders.lock_file import LOCK_FILE, RENDITION_VERSION, Lock, read_lock, write_lock
from skillpin.folders.read_ahead import ReadAhead
from skillpin.folders.reporting import Reporter
from skillpin.index_files import listed_in, write_index

# Any other failure would come again for every skill, so it ends the pull.
_FAILURES_OF_ONE_SKILL = {"digest_mismatch", "export_failed", "local_edits", "not_ours", "not_served", "paths_collide"}
_MAX_FAILURES_NAMED = 10


@dataclass(frozen=True)
class PullOptions:
    """What to pull, and where to."""

    directory: Path
    agent: str | None = None
    """None stands for the lock file's agent, and the empty string for whatever the caller reads by default."""
    snapshot: str | None = None
    frozen: bool = False
    force: bool = False
    prompts: Sequence[Path] = ()
    categories: Path | None = None
    reporter: Reporter | None = None
    """Under which name the server is told what the folder holds. None tells it nothing."""
    channel: str | None = None
    """None stands for the lock file's channel, and the empty string for the agent's own or the library."""


@dataclass
class PullResult:
    """What a pull wrote and removed."""

    directory: str
    agent: str | None
    channel: str | None = None
    skills: list[Written] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    """Files that someone had added to or edited in the removed skills."""
    set_aside: list[str] = field(default_factory=list)
    """Where such files of a withheld skill were moved to, so that no agent loads them."""
    outdated: list[str] = field(default_factory=list)
    """Skills whose pin is no longer the locked revision."""
    indexed: list[str] = field(default_factory=list)
    """The prompt index's files that changed."""
    warnings: list[str] = field(default_factory=list)
    """What may go wrong with the skills that were just written."""
    error: Fault | None = None
    """Why some skills were not written. The others were."""


def pull(supplier: Supplier, options: PullOptions, progress: Callable[[str], None]) -> PullResult:
    """Write the served skills to a folder, remove those that are served no more, and renew the lock file."""
    first = None
    if not options.directory.exists():
        first = _read_lock_and_served(supplier, options, set())  # Any refusal comes before the folder is made.
    with SkillsFolder.open(options.directory) as folder:
        if first and not folder.folders and not (options.directory / LOCK_FILE).exists():
            lock, served = first
        else:
            # Read under the folder's lock, so that of two pulls the later writes the later pins.
            lock, served = _read_lock_and_served(supplier, options, folder.folders)
        return _Pull(supplier, options, folder, lock, served).run(progress)


def _read_lock_and_served(supplier: Supplier, options: PullOptions, present: set[str]) -> tuple[Lock, ServedSet]:
    """Read the lock file and the served skills. `present` names the folders that earlier pulls have left."""
    has_lock = options.frozen or (options.directory / LOCK_FILE).exists()
    lock = read_lock(options.directory) if has_lock else Lock([])
    agent = lock.agent if options.agent is None else options.agent
    is_channel_of_lock = options.channel is None and options.snapshot is None
    channel = lock.channel if is_channel_of_lock else options.channel
    # A folder that the lock file does not name may be one that is withheld, which only the whole answer says.
    known = lock.skills if present <= {skill.name for skill in lock.skills} else []
    poll = Poll(known, options.reporter.key if options.reporter else None)
    try:
        served = supplier.served(agent or None, options.snapshot, poll, channel or None)
    except Refusal as refusal:
        if channel and is_channel_of_lock and refusal.code in ("channel_not_found", "forbidden"):
            way_out = f"{LOCK_FILE} names {channel}; give another with --channel, or pass over it with --channel ''."
            refusal = Refusal(refusal.code, f"{refusal.message} {way_out}")
        if options.agent is None and lock.agent and refusal.code in ("agent_not_found", "forbidden"):
            way_out = f"{LOCK_FILE} names {lock.agent}; give another with --agent, or pass over it with --agent ''."
            raise Refusal(refusal.code, f"{refusal.message} {way_out}") from None
        raise refusal from None
    if not (_is_same_library(lock, served) or options.frozen or options.force):
        cause = f"{options.directory} was pulled from another library."
        raise Refusal("other_library", f"{cause} Check --server, or give --force to follow this one.")
    return lock, served


def _is_same_library(lock: Lock, served: ServedSet) -> bool:
    return not lock.skills or lock.library == served.library


class _Pull:
    """One pull into a folder that is locked against other writers."""

    def __init__(
        self, supplier: Supplier, options: PullOptions, folder: SkillsFolder, lock: Lock, served: ServedSet
    ) -> None:
        self._read_ahead = ReadAhead(supplier, served)
        self._supplier = supplier
        self._options = options
        self._folder = folder
        self._lock = lock
        self._served = served
        self._locked_digests = {skill.name: skill.digest for skill in lock.skills}
        self._files_on_disk: dict[str, Sequence[File]] = {}
        self._failures: list[Refusal] = []
        self._unwritten: dict[str, Refusal] = {}
        self._result = PullResult(str(options.directory), served.agent, served.channel)

    def run(self, progress: Callable[[str], None]) -> PullResult:
        for skill in self._lock.skills:
            self._folder.claim(skill.name, self._lock.files_on_disk(skill))
        wanted = self._locked_and_served() if self._options.frozen else self._served.skills
        held_before = {skill.name: skill.digest for skill in self._lock.skills if self._holds(skill)}
        held_before |= self._folder.left_behind
        self._remove_all_but(wanted)
        self._expect_files_of(wanted)
        with closing(self._read_ahead):
            for skill in wanted:
                progress(skill.name)
                self._try_to_write(skill)
            self._set_aside_recalled(self._still_held(held_before), wanted)
        kept = self._still_held(held_before)
        self._folder.note_left_behind(_differing(kept, self._lock.skills if self._options.frozen else wanted))
        if not self._options.frozen:
            write_lock(self._options.directory, self._new_lock())
        self._refresh_index(wanted)
        self._warn(wanted)
        if self._options.reporter:
            holdings = kept | {skill.name: skill.digest for skill in self._result.skills}
            self._result.warnings += self._options.reporter.report(self._supplier, self._served, holdings)
        self._result.error = _summarize(self._failures)
        return self._result

    def _still_held(self, held_before: Holdings) -> dict[str, str]:
        """Return the revisions that this pull could neither write over nor remove."""
        done = {skill.name for skill in self._result.skills}
        return {name: digest for name, digest in held_before.items() if name not in done and self._folder.loads(name)}

    def _set_aside_recalled(self, held: Holdings, wanted: Sequence[ServedSkill]) -> None:
        """Set aside each recalled revision that local edits have kept, and write what is wanted in its place."""
        outdated = _differing(held, self._served.skills)
        if not outdated:
            return
        try:
            standings = self._supplier.standings(self._served, outdated).standings
        except Refusal:
            return  # An earlier release has no such route, and the next pull asks again.
        recalled = {each.skill for each in standings if each.is_recalled} & outdated.keys()
        for name in sorted(recalled):
            self._result.set_aside += self._folder.withhold(name)
        self._result.left = [path for path in self._result.left if path.partition("/")[0] not in recalled]
        for skill in wanted:
            if skill.name in recalled and skill.name in self._unwritten:
                self._failures.remove(self._unwritten[skill.name])
                self._try_to_write(skill)

    def _locked_and_served(self) -> list[ServedSkill]:
        """Return the locked skills that are still served, and note a failure that names the others."""
        pins = {skill.name: skill.digest for skill in self._served.skills}
        pins |= {old: pins[new] for old, new in self._served.renamed.items() if new in pins and old not in pins}
        wanted = [skill for skill in self._lock.skills if skill.name in pins]
        self._result.outdated = [skill.name for skill in wanted if skill.digest != pins[skill.name]]
        lost = [skill.name for skill in self._lock.skills if skill.name not in pins]
        if lost:
            message = (
                f"The lock file names skills that are not served: {', '.join(lost)}. "
                "They may be revoked, in quarantine, disabled or deleted. Pull without --frozen to renew it."
            )
            self._failures.append(Refusal("not_served", message))
        return wanted

    def _remove_all_but(self, wanted: Sequence[ServedSkill]) -> None:
        if not _is_same_library(self._lock, self._served) and not self._options.force:
            wanted = self._lock.skills  # What another library lacks was not withdrawn, so it stays.
        staying = {skill.name for skill in wanted}
        hashes = set(self._served.withheld)
        withheld = {name for name in self._folder.folders - staying if name_hash(name) in hashes}
        for name in sorted((self._folder.skills | withheld) - staying):
            self._remove(name, is_withheld=name in withheld)

    def _remove(self, name: str, is_withheld: bool) -> None:
        self._result.removed.append(name)
        if is_withheld:
            self._result.set_aside += self._folder.withhold(name)
        else:
            self._result.left += [f"{name}/{path}" for path in self._folder.remove(name, self._options.force)]

    def _expect_files_of(self, wanted: Sequence[ServedSkill]) -> None:
        """Announce the files that no earlier pull has left in the folder."""
        locked = {skill.name: skill.files for skill in self._lock.skills}
        for skill in wanted:
            is_present = (self._options.directory / skill.name).is_dir()
            at_hand = {file.sha256 for file in locked.get(skill.name, ())} if is_present else set()
            self._read_ahead.expect(skill, [file for file in skill.files if file.sha256 not in at_hand])

    def _try_to_write(self, skill: ServedSkill) -> None:
        try:
            self._result.skills.append(self._write(skill))
        except Refusal as refusal:
            if refusal.code not in _FAILURES_OF_ONE_SKILL:
                raise
            self._failures.append(refusal)
            self._unwritten[skill.name] = refusal
            if refusal.code == "not_served" and self._holds(skill):
                self._remove(skill.name, is_withheld=True)

    def _write(self, skill: ServedSkill) -> Written:
        fetch = partial(self._fetch, skill)
        force = self._options.force
        if skill.name in self._result.outdated:
            fetch([])  # Even if the files are there, the library must vouch for that revision.
        if self._is_written_as_pinned(skill):
            self._files_on_disk[skill.name] = self._lock.files_on_disk(skill)
            return self._folder.write(skill.name, skill.digest, skill.files, fetch, force)
        # What a lock file says was written is never taken on trust: it is worked out from the pin again.
        files, contents = loadable_files(skill, self._folder.gather(skill.name, skill.files, fetch))
        if self._options.frozen and set(files) != set(self._lock.files_on_disk(skill)):
            cause = f"{LOCK_FILE} records another SKILL.md for {skill.name} than its pin gives."
            raise Refusal("digest_mismatch", f"{cause} Pull without --frozen to renew it.")
        self._files_on_disk[skill.name] = files
        return self._folder.write(skill.name, skill.digest, files, lambda _missing: contents, force)

    def _is_written_as_pinned(self, skill: ServedSkill) -> bool:
        """Tell whether the lock file settles that this revision's SKILL.md needs no rewriting."""
        if skill.name in self._lock.written:
            return False
        return self._options.frozen or (self._lock.rendition == RENDITION_VERSION and self._holds(skill))

    def _holds(self, skill: ServedSkill) -> bool:
        """Tell whether the folder got this very revision in an earlier pull."""
        is_locked = self._locked_digests.get(skill.name) == skill.digest
        return is_locked and self._folder.has_written(skill.name, self._lock.files_on_disk(skill))

    def _fetch(self, skill: ServedSkill, files: Sequence[File]) -> Mapping[str, bytes]:
        return self._read_ahead.contents(skill, sorted({file.sha256 for file in files}))

    def _new_lock(self) -> Lock:
        written = {}
        for skill in self._served.skills:
            files = self._files_on_disk.get(skill.name, skill.files)
            if list(files) != list(skill.files):
                written[skill.name] = files
        served = self._served
        return Lock(
            served.skills,
            served.library,
            served.agent,
            channel=served.channel,
            written=written,
            rendition=RENDITION_VERSION,
        )

    def _refresh_index(self, wanted: Sequence[ServedSkill]) -> None:
        options = self._options
        if not (options.prompts or options.categories or (options.directory / DESCRIPTIONS_FILE).exists()):
            return
        present = self._folder.skills
        origins = {skill.name: skill.origin.path for skill in wanted if skill.name in present}
        try:
            listed = listed_in(options.directory, origins)
            self._result.indexed = write_index(listed, options.directory, options.prompts, options.categories).written
        except Refusal as refusal:
            self._failures.append(refusal)

    def _warn(self, wanted: Sequence[ServedSkill]) -> None:
        for old, new in sorted(self._served.renamed.items()):
            if old in self._locked_digests:
                advice = " Pull without --frozen to follow that." if self._options.frozen else ""
                self._result.warnings.append(f"{old} was renamed to {new}.{advice}")
        just_written = {skill.name for skill in self._result.skills if skill.status == "written"}
        for skill in wanted:
            if skill.name in just_written:
                self._result.warnings += loading_warnings(skill.name, skill.files)
        files = {name: self._files_on_disk[name] for name in sorted(just_written)}
        self._result.warnings += ignored_file_warnings(self._options.directory, files)


def _differing(holdings: Holdings, skills: Sequence[ServedSkill]) -> dict[str, str]:
    """Return the held revisions that are not among these skills."""
    digests = {skill.name: skill.digest for skill in skills}
    return {name: digest for name, digest in holdings.items() if digests.get(name) != digest}


def _summarize(failures: Sequence[Refusal]) -> Fault | None:
    """Join the failures of single skills into one error, with the code of the first."""
    if not failures:
        return None
    messages = [failure.message for failure in failures[:_MAX_FAILURES_NAMED]]
    if len(failures) > _MAX_FAILURES_NAMED:
        messages.append(f"And {len(failures) - _MAX_FAILURES_NAMED:,} more.")
    return Fault(failures[0].code, " ".join(messages))
