"""Levels that agents and people hold, and the work roles that require them."""
