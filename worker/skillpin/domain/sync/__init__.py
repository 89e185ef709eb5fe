"""Scanning a commit, and planning what it means for the library."""
