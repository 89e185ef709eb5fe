"""Signing in, a person's own account, and the list of users."""
