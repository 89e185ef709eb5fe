"""Searching what is served."""

from skillpin.services.search.hits import Hit, search

__all__ = ["Hit", "search"]
