"""Folders and zip files as people hand them in."""

import io
import zipfile

from tests.support.repos import Executable, as_bytes


def write_folder(folder, files):
    for path, content in files.items():
        file = folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            file.unlink()
        else:
            file.write_bytes(as_bytes(content))
            file.chmod(0o755 if isinstance(content, Executable) else 0o644)
    return folder


def zipped(files, modes=True):
    """Without `modes`, as Windows makes it."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path)
            entry.compress_type = zipfile.ZIP_DEFLATED
            if modes:
                entry.external_attr = (0o100755 if isinstance(content, Executable) else 0o100644) << 16
            archive.writestr(entry, as_bytes(content))
    return buffer.getvalue()


def file_of(app, name, path="SKILL.md", *flags):
    return app("show", name, "--file", path, *flags)["text"]
