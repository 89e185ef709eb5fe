"""Limits for the HTTP sessions of the forges' libraries, which would read a reply of any size."""

import io
import time
from typing import Any

import requests

from skillpin.upstream.net.replies import read_body


def bound_replies(session: requests.Session) -> None:
    """Make a session read each reply within our limits on size and time, before its library sees the reply."""
    session.hooks["response"].append(_read_within_limits)


def _read_within_limits(response: requests.Response, **options: Any) -> None:
    deadline = time.monotonic() + options["timeout"]
    response.raw = io.BytesIO(read_body(response.raw, deadline))
