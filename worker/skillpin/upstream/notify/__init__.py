"""Sending a notice: as a signed webhook, or through Apprise."""
