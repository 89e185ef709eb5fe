"""Revisions in memory, for the pure functions that compare them."""

import hashlib

from skillpin.domain.skill.revision import EXECUTABLE, REGULAR, File
from tests.support.repos import Executable, as_bytes


class Shelf:
    """Turns contents by path into a revision's files, and reads them back."""

    def __init__(self):
        self._contents, self.reads = {}, []

    def files(self, contents):
        return [self._file(path, content) for path, content in contents.items()]

    def read(self, file):
        self.reads.append(file.path)
        return self._contents[file.sha256]

    def _file(self, path, content):
        data = as_bytes(content)
        self._contents[sha256 := hashlib.sha256(data).hexdigest()] = data
        return File(path, EXECUTABLE if isinstance(content, Executable) else REGULAR, sha256, len(data))
