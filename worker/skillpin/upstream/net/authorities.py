"""The certificate authorities that Git and every HTTP client trust."""

import hashlib
import os
import ssl
import tempfile
from pathlib import Path

from skillpin.errors import SyncFailure
from skillpin.settings import Settings


def trusted_authorities(settings: Settings) -> str | None:
    """Return the path of one file with the system's authorities and those of SKILLPIN_CA_FILE.

    Each client takes a single file, and then trusts nothing else.
    """
    system_file = ssl.get_default_verify_paths().cafile
    if not settings.ca_file:
        return system_file
    if not system_file:
        return str(settings.ca_file)
    try:
        bundle = settings.ca_file.read_bytes() + b"\n" + Path(system_file).read_bytes()
        return str(_store(settings.home, bundle))
    except OSError as error:
        cause = f"SKILLPIN_CA_FILE cannot be joined with the system's authorities in {settings.home}: {error.strerror}."
        raise SyncFailure("cache_failed", f"{cause} Check the permissions of both, and the free space.") from None


def _store(folder: Path, bundle: bytes) -> Path:
    """Write the bundle under a name made from its content, so that processes with other settings do not collide."""
    path = folder / f"authorities-{hashlib.sha256(bundle).hexdigest()[:16]}.pem"
    if not path.exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            file.write(bundle)
        os.replace(file.name, path)
    return path
