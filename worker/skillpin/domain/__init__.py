"""The rules, as pure functions: no network, no disk, no database, no clock."""
