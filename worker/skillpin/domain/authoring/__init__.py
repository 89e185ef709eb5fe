"""Turning the files that a person hands in into a revision, and carrying a patch across upstream's changes."""
