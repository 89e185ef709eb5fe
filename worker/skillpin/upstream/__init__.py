"""Reading repositories. Library exceptions end here and leave as `SyncFailure`."""
