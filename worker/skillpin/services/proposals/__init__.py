"""Proposals: new local skills, and changes to them, that wait for someone who may write."""
