"""Commands that hand skills to agents."""
