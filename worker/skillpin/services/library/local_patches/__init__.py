"""Patches as the library keeps them: local edits that are carried across upstream's changes.

The text of a diff is called a patch too, as in Git. Modules about local edits are all named `local_patches`.
"""
