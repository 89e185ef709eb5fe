"""The address of a stored source."""

from skillpin.domain.sources.address import Address, Provider, stored_address
from skillpin_models import Source


def address_of(source: Source) -> Address:
    """Return the parsed address of a source's repository."""
    return stored_address(source.url, Provider(source.provider))
