"""Sync Agent Skills from Git into a pinned library, and review every update first."""
