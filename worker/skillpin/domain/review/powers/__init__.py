"""What a revision lets an agent do, worked out from its files alone and without running any of them.

The readers are loaded on first use: the parsers would slow the start of every command, and few commands need them.
"""

from collections.abc import Callable, Sequence

from skillpin.domain.common.limits import Limits
from skillpin.domain.review.powers.power import KINDS, NamedHost, Power, PowerChanges, difference, summary
from skillpin.domain.skill.revision import File

__all__ = ["KINDS", "NamedHost", "Power", "PowerChanges", "difference", "hosts_of", "powers_of", "summary"]


def powers_of(files: Sequence[File], read: Callable[[File], bytes], limits: Limits) -> list[Power]:
    """Return each power of a revision once, with the first line that shows it. The gravest come first."""
    from skillpin.domain.review.powers.documents import documents_of
    from skillpin.domain.review.powers.inventory import list_powers

    return list_powers(documents_of(files, read, limits))


def hosts_of(files: Sequence[File], read: Callable[[File], bytes], limits: Limits) -> list[NamedHost]:
    """Return each host that a revision names in a URL or reaches in code, once and in order. Loopback is left out."""
    from skillpin.domain.review.powers.documents import documents_of
    from skillpin.domain.review.powers.inventory import list_hosts

    return list_hosts(documents_of(files, read, limits))
