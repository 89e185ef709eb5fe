"""The skills of an installation: their revisions, pins and owners, and what may be served."""
