"""The installation's own rules."""
