"""Agents, their sets of skills and their snapshots."""
