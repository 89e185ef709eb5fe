"""The HTTP side of `serve`. It is thin: each route calls a service."""
