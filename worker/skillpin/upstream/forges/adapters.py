"""Choosing the adapter for a site's forge."""

from skillpin.domain.sources.address import Provider
from skillpin.upstream.forges.interface import Forge, ForgeSite


def open_forge(site: ForgeSite) -> Forge:
    """Open the API of the site's forge. Each adapter is imported on first use, because its library is slow to load."""
    if site.address.provider == Provider.GITHUB:
        from skillpin.upstream.forges.github import GitHub

        return GitHub(site)
    from skillpin.upstream.forges.gitlab import GitLab

    return GitLab(site)
