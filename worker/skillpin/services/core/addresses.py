"""What a stored source follows: its address, and its releases."""

from skillpin.domain.sources.address import Address, Provider, stored_address
from skillpin.domain.sources.releases import ReleaseRange
from skillpin_models import Source


def address_of(source: Source) -> Address:
    """Return the parsed address of a source's repository."""
    return stored_address(source.url, Provider(source.provider))


def releases_of(source: Source) -> ReleaseRange | None:
    """Return the releases that a source follows, or None if it follows a ref."""
    return ReleaseRange(source.release_range, source.tag_prefix, source.prereleases) if source.release_range else None
