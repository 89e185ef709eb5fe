"""The use cases of patches: local edits to skills that come from repositories."""
