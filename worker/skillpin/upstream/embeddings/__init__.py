"""Embedding models, which turn texts into vectors. Only these modules and their callers need the extra `semantic`."""
