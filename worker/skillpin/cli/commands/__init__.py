"""The commands, by feature. Each parses its flags, calls a use case and prints the result."""
