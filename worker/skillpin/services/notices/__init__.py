"""Notices: written where they are caused, and delivered by the worker."""
