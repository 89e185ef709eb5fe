"""Celery tasks and the scheduler that feeds them."""
