"""Bringing a folder in step with what is served, or with its lock file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from skillpin.domain.outlets.delivery import ServedSet, ServedSkill, Supplier
from skillpin.domain.outlets.prompt_index import DESCRIPTIONS_FILE
from skillpin.domain.skill.revision import File
from skillpin.domain.sync.report import Fault
from skillpin.errors import Refusal
from skillpin.folders.ledger import Fetch, SkillsFolder, Written
from skillpin.folders.lock_file import LOCK_FILE, read_lock, write_lock
from skillpin.index_files import listed_in, write_index

# Any other failure would come again for every skill, so it ends the pull.
_OF_ONE_SKILL = {"digest_mismatch", "export_failed", "local_edits", "not_ours", "not_served", "paths_collide"}
_MOST_NAMED = 10


@dataclass(frozen=True)
class Order:
    directory: Path
    agent: str | None = None
    """None for the lock file's, and empty for whatever the caller reads by default."""
    snapshot: str | None = None
    frozen: bool = False
    force: bool = False
    prompts: Sequence[Path] = ()
    categories: Path | None = None


@dataclass
class Pulled:
    directory: str
    agent: str | None
    skills: list[Written] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    """Files that someone had added to or edited in the removed skills."""
    outdated: list[str] = field(default_factory=list)
    """Skills whose pin is no longer the locked revision."""
    indexed: list[str] = field(default_factory=list)
    """The prompt index's files that changed."""
    error: Fault | None = None
    """Why some skills were not written. The others were."""


def pull(supplier: Supplier, order: Order, progress: Callable[[str], None]) -> Pulled:
    if not order.directory.exists():
        _ask(supplier, order)  # Any refusal comes before the folder is made.
    with SkillsFolder.open(order.directory) as folder:
        # Asked under the folder's lock, so that of two pulls the later writes the later pins.
        lock, served = _ask(supplier, order)
        result = Pulled(str(order.directory), served.agent)
        for skill in lock.skills:
            folder.claim(skill.name, skill.files)
        wanted, failures = _choose(lock, served, result) if order.frozen else (served.skills, [])
        # What another library lacks was not withdrawn, so it stays.
        staying = wanted if _is_same_library(lock, served) or order.force else lock.skills
        for name in sorted(folder.skills - {skill.name for skill in staying}):
            _remove(folder, name, order, result)
        for skill in wanted:
            progress(skill.name)
            if failure := _write(folder, skill, partial(_fetch, supplier, served, skill), order, result):
                failures.append(failure)
        if not order.frozen:
            write_lock(order.directory, served)
        present = folder.skills
        try:
            result.indexed = _refresh_index(order, [skill for skill in wanted if skill.name in present])
        except Refusal as refusal:
            failures.append(refusal)
    if failures:
        more = f" And {len(failures) - _MOST_NAMED:,} more." if len(failures) > _MOST_NAMED else ""
        result.error = Fault(failures[0].code, " ".join(each.message for each in failures[:_MOST_NAMED]) + more)
    return result


def _ask(supplier: Supplier, order: Order) -> tuple[ServedSet, ServedSet]:
    """What is locked, and what is served."""
    has_lock = order.frozen or (order.directory / LOCK_FILE).exists()
    lock = read_lock(order.directory) if has_lock else ServedSet([])
    try:
        served = supplier.served(lock.agent if order.agent is None else order.agent or None, order.snapshot)
    except Refusal as refusal:
        if order.agent is None and lock.agent and refusal.code in ("agent_not_found", "forbidden"):
            way_out = f"{LOCK_FILE} names {lock.agent}; give another with --agent, or pass over it with --agent ''."
            raise Refusal(refusal.code, f"{refusal.message} {way_out}") from None
        raise
    if not (_is_same_library(lock, served) or order.frozen or order.force):
        raise Refusal(
            "other_library",
            f"{order.directory} was pulled from another library. Check --server, or give --force to follow this one.",
        )
    return lock, served


def _write(folder: SkillsFolder, skill: ServedSkill, fetch: Fetch, order: Order, result: Pulled) -> Refusal | None:
    try:
        if skill.name in result.outdated:
            fetch([])  # Even if the files are there, the library must vouch for that revision.
        result.skills.append(folder.write(skill.name, skill.digest, skill.files, fetch, order.force))
    except Refusal as refusal:
        if refusal.code not in _OF_ONE_SKILL:
            raise
        if refusal.code == "not_served" and folder.has_written(skill.name, skill.files):
            _remove(folder, skill.name, order, result)
        return refusal
    return None


def _remove(folder: SkillsFolder, name: str, order: Order, result: Pulled) -> None:
    result.removed.append(name)
    result.left += [f"{name}/{path}" for path in folder.remove(name, order.force)]


def _is_same_library(lock: ServedSet, served: ServedSet) -> bool:
    return not lock.skills or lock.library == served.library


def _choose(lock: ServedSet, served: ServedSet, result: Pulled) -> tuple[Sequence[ServedSkill], list[Refusal]]:
    """The locked skills that are still served, and a failure that names the others."""
    pins = {skill.name: skill.digest for skill in served.skills}
    wanted = [skill for skill in lock.skills if skill.name in pins]
    result.outdated = [skill.name for skill in wanted if skill.digest != pins[skill.name]]
    lost = [skill.name for skill in lock.skills if skill.name not in pins]
    message = (
        f"The lock file names skills that are not served: {', '.join(lost)}. "
        "They may be in quarantine, disabled or deleted. Pull without --frozen to renew it."
    )
    return wanted, [Refusal("not_served", message)] if lost else []


def _fetch(supplier: Supplier, served: ServedSet, skill: ServedSkill, files: Sequence[File]) -> Mapping[str, bytes]:
    return supplier.contents(served, skill, sorted({file.sha256 for file in files}))


def _refresh_index(order: Order, skills: Sequence[ServedSkill]) -> list[str]:
    if not (order.prompts or order.categories or (order.directory / DESCRIPTIONS_FILE).exists()):
        return []
    listed = listed_in(order.directory, {skill.name: skill.origin.path for skill in skills})
    return write_index(listed, order.directory, order.prompts, order.categories).written
