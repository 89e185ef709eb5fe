"""Reading the body of an HTTP reply, with limits on its size and on the time that it takes."""

import time

import urllib3

from skillpin.domain.common.units import format_size
from skillpin.errors import SyncFailure

_MAX_BODY_BYTES = 16 << 20
_CHUNK_BYTES = 1 << 16


def read_body(response: urllib3.BaseHTTPResponse, deadline: float) -> bytes:
    """Read and decompress a response's body by `deadline`, which is a time on the monotonic clock."""
    content = bytearray()
    try:
        while chunk := response.read1(_CHUNK_BYTES, decode_content=True):
            content += chunk
            if len(content) > _MAX_BODY_BYTES:
                limit = format_size(_MAX_BODY_BYTES)
                message = f"The server's reply is over {limit}. Check that the address is a repository's."
                raise SyncFailure("limit_exceeded", message)
            if time.monotonic() > deadline:
                raise urllib3.exceptions.TimeoutError("the reply did not end in time")
    except BaseException:
        response.close()
        raise
    finally:
        response.release_conn()
    return bytes(content)
