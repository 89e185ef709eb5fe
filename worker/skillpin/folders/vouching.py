"""Ask a library whether it still stands behind the revisions in a folder."""

from skillpin.domain.outlets.delivery import ServedSet, ServedSkill, Supplier
from skillpin.domain.outlets.holdings import Holdings, Standing, State
from skillpin.errors import Refusal
from skillpin.folders.lock_file import Lock


def standings_of(supplier: Supplier, lock: Lock, holdings: Holdings) -> list[Standing]:
    """Return what the library says of each held revision that is not the one which it serves now."""
    try:
        answer = supplier.standings(lock, holdings)
    except Refusal as refusal:
        if refusal.code != "bad_answer":
            raise
        served = supplier.served(lock.agent, None)  # An earlier release has no route for the question.
        _require_same_library(lock, served.library)
        return _standings_by_reading(supplier, served, lock)
    _require_same_library(lock, answer.library)
    return answer.standings


def _require_same_library(lock: Lock, library: str | None) -> None:
    if lock.skills and lock.library != library:
        raise Refusal("other_library", "The folder was pulled from another library. Check --server.")


def _standings_by_reading(supplier: Supplier, served: ServedSet, lock: Lock) -> list[Standing]:
    """Judge the locked revisions by whether the server lets them be read. It does not say why it refuses one."""
    pins = {skill.name: skill.digest for skill in served.skills}
    standings = []
    for skill in lock.skills:
        pin = pins.get(skill.name)
        if pin != skill.digest:
            state: State = "behind" if _is_readable(supplier, served, skill) else "refused"
            standings.append(Standing(skill.name, skill.digest, state, pin))
    return standings


def _is_readable(supplier: Supplier, served: ServedSet, skill: ServedSkill) -> bool:
    try:
        supplier.contents(served, skill, [])
    except Refusal as refusal:
        if refusal.code != "not_served":
            raise
        return False
    return True
