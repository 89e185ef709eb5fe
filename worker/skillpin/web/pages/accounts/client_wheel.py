"""The small client: a wheel of this very release that needs none of the server's libraries.

It is packed from the installed modules, so a server hands it out without a build step and without the network.
"""

import hashlib
import io
import zipfile
from base64 import urlsafe_b64encode
from functools import cache
from importlib import metadata
from pathlib import Path

from fastapi import APIRouter, Response

import skillpin
from skillpin.errors import Refusal
from skillpin.web.downloads import attachment

router = APIRouter()

_REQUIREMENTS = ("beautifulsoup4>=4.13", "PyYAML>=6.0.3", "rich>=14", "typer>=0.29")
_SERVER_FOLDERS = ("mcp", "tasks", "upstream", "web")
_ENTRY_POINTS = "[console_scripts]\nskillpin = skillpin.cli.main:client_main\n"
_WHEEL = "Wheel-Version: 1.0\nGenerator: skillpin\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


@cache
def wheel_path() -> str:
    """Return the wheel's address on this server. Installers read the version from it."""
    return f"/download/skillpin-{_version()}-py3-none-any.whl"


@router.get("/download/{name}")
def download_client(name: str) -> Response:
    """Send the wheel to anyone. It holds skillpin's own code, and nothing of this installation."""
    if f"/download/{name}" != wheel_path():
        raise Refusal("no_route", f"There is no such download. This server's client is at {wheel_path()}.")
    return attachment(name, _build_wheel(), "application/zip")


def _version() -> str:
    return f"{metadata.version('skillpin').partition('+')[0]}+client"


@cache
def _build_wheel() -> bytes:
    """Pack the wheel. Its entries carry no time, so every process of a release sends the same bytes."""
    info = f"skillpin-{_version()}.dist-info"
    files = _modules()
    files[f"{info}/METADATA"] = _metadata().encode()
    files[f"{info}/WHEEL"] = _WHEEL.encode()
    files[f"{info}/entry_points.txt"] = _ENTRY_POINTS.encode()
    record = [f"{path},sha256={_hash(data)},{len(data)}\n" for path, data in files.items()]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path, data in files.items():
            archive.writestr(zipfile.ZipInfo(path), data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _modules() -> dict[str, bytes]:
    package = Path(skillpin.__file__).parent
    paths = sorted(file.relative_to(package) for file in [*package.rglob("*.py"), package / "py.typed"])
    return {f"skillpin/{path}": (package / path).read_bytes() for path in paths if path.parts[0] not in _SERVER_FOLDERS}


def _metadata() -> str:
    lines = [
        "Metadata-Version: 2.1",
        "Name: skillpin",
        f"Version: {_version()}",
        "Summary: Log in to a skillpin server, pull its skills and verify them.",
        f"Requires-Python: {metadata.metadata('skillpin')['Requires-Python']}",
        *(f"Requires-Dist: {requirement}" for requirement in _REQUIREMENTS),
    ]
    return "".join(f"{line}\n" for line in lines)


def _hash(data: bytes) -> str:
    return urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
