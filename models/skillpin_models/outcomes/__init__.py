"""Outcomes of real work, and the levels that rest on them."""
