"""Benchmarks of the memory that an agent has in each seat."""
