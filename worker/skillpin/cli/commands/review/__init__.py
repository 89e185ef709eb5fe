"""Commands that read and decide what waits for review."""
