"""Feeds: the well-known skills index, behind a secret path."""
