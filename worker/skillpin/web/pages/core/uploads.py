"""Forms that carry a file. The rest of the app sees it as one more field, in Base64."""

import base64

from fastapi import Request
from starlette.datastructures import QueryParams

UPLOAD = "upload"
"""The name of the one field in which a form may send a file."""


async def read_form(request: Request) -> QueryParams:
    """Return the fields of a request's form, whichever way it is encoded."""
    body = await request.body()
    if not request.headers.get("content-type", "").startswith("multipart/form-data"):
        return QueryParams(body)
    fields = []
    async with request.form(max_files=1, max_part_size=len(body)) as form:
        for name, value in form.multi_items():
            if isinstance(value, str):
                if name != UPLOAD:
                    fields.append((name, value))
            elif name == UPLOAD and value.filename:
                fields += [(UPLOAD, base64.b64encode(await value.read()).decode()), ("upload_name", value.filename)]
    return QueryParams(fields)


def uploaded(form: QueryParams) -> bytes | None:
    """Return the content of the form's file, or None if none was chosen."""
    try:
        return base64.b64decode(form[UPLOAD], validate=True) if UPLOAD in form else None
    except ValueError:
        return None
