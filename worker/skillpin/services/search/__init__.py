"""Searching what is served."""

from skillpin.services.search.hits import MOST_HITS, Hit, search

__all__ = ["MOST_HITS", "Hit", "search"]
