"""The statistics of outcomes: pass rates, their uncertainty, and when one has clearly dropped."""
