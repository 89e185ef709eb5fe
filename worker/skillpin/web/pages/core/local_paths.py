"""Checking where a form or a link asks to be sent next."""

import re


def local_path(wanted: str) -> str:
    """Return `wanted` if it is a path on this site, and otherwise the home page."""
    return wanted if re.fullmatch(r"/\w[!-~]*", wanted) else "/"
