"""The routes for the review queue and its decisions."""
