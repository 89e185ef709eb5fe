"""The forms in which skills are handed to agents."""
