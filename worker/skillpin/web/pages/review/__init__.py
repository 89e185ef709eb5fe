"""The queue and the review of an update."""
