"""Muting and snoozing: setting aside what waits, without deciding it."""
