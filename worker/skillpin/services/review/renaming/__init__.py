"""Reviewing and adopting a rename in one step."""
