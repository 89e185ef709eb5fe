"""Random secrets that are shown once and kept as a hash. They are too long to guess, so a fast hash will do."""

import hashlib
import secrets


def new_secret(kind: str) -> str:
    """The redactor and secret scanners know them by their beginning."""
    return f"skillpin_{kind}_{secrets.token_hex(24)}"


def hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
