"""The database as a whole: backing it up, restoring it, checking it and cleaning it."""
