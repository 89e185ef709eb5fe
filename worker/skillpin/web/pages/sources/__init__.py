"""Connecting and managing sources."""
