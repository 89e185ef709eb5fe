"""Reading the body of an HTTP reply, which a server may never end."""

import time

import urllib3

from skillpin.domain.common.units import format_size
from skillpin.errors import SyncFailure

_LONGEST = 16 << 20
_CHUNK = 1 << 16


def read_body(response: urllib3.BaseHTTPResponse, deadline: float) -> bytes:
    """Decompressed. `deadline` is on the monotonic clock."""
    content = bytearray()
    try:
        while chunk := response.read1(_CHUNK, decode_content=True):
            content += chunk
            if len(content) > _LONGEST:
                message = (
                    f"The server's reply is over {format_size(_LONGEST)}. Check that the address is a repository's."
                )
                raise SyncFailure("limit_exceeded", message)
            if time.monotonic() > deadline:
                raise urllib3.exceptions.TimeoutError("the reply did not end in time")
    except BaseException:
        response.close()
        raise
    finally:
        response.release_conn()
    return bytes(content)
