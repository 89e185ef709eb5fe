"""Routes for the memory that an agent has in each seat."""
