"""Both forges' libraries read a reply to its end. A hook on their sessions reads it first, within bounds."""

import io
import time
from typing import Any

import requests

from skillpin.upstream.net.replies import read_body


def bound_replies(session: requests.Session) -> None:
    session.hooks["response"].append(_read)


def _read(response: requests.Response, **options: Any) -> None:
    response.raw = io.BytesIO(read_body(response.raw, time.monotonic() + options["timeout"]))
