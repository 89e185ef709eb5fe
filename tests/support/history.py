"""Every commit of a repository, scanned in memory. All objects come from one Git process."""

import io
import subprocess
from itertools import pairwise

from skillpin.domain.common.limits import Limits
from skillpin.domain.skill.scope import Scope
from skillpin.domain.skill.tree import FOLDER, Node, is_within, join
from skillpin.domain.sync.scan import Rules, scan
from tests.support.repos import GIT_ENV


class History:
    def __init__(self, path):
        self._path = path
        self._objects = dict(_objects(self.git("cat-file", "--batch-all-objects", "--batch")))
        self._contents = {}
        self.skills = dict(self._scans())
        """For each commit, oldest first: the folders by upstream name. Of two with one name, the first path."""

    def git(self, *args):
        return subprocess.run(["git", *args], cwd=self._path, env=GIT_ENV, capture_output=True, check=True).stdout

    def read(self, file):
        return self._contents[file.sha256]

    def steps(self):
        """Each commit but the first, with the skills before and after it."""
        return [(commit, before, after) for (_, before), (commit, after) in pairwise(self.skills.items())]

    def _scans(self):
        rules, known = Rules(Scope(), Limits(), allow_large=False, repository="corpus"), {}
        for line in self.git("log", "--reverse", "--format=%H %T", "main").decode().splitlines():
            commit, tree = line.split()
            known = {folder.path: folder for folder in scan(_Snapshot(self._objects, tree), rules, known).folders}
            for content in (folder.content for folder in known.values() if folder.content):
                for file, oid in zip(content.files, content.oids, strict=True):
                    self._contents[file.sha256] = self._objects[oid]
            yield commit, {folder.name: folder for folder in reversed(known.values()) if folder.name}


def _objects(batch):
    stream = io.BytesIO(batch)
    while header := stream.readline():
        oid, _, size = header.decode().split()
        yield oid, stream.read(int(size) + 1)[:-1]


class _Snapshot:
    def __init__(self, objects, tree):
        self._objects, self._tree = objects, tree

    def nodes(self, folder):
        return [node for node in self._walk(self._tree, "") if is_within(node.path, folder)]

    def sizes(self, oids):
        return {oid: len(self._objects[oid]) for oid in oids}

    def read(self, oids):
        return ((oid, self._objects[oid]) for oid in oids)

    def _walk(self, tree, folder):
        data, at = self._objects[tree], 0
        while at < len(data):
            end = data.index(b"\0", at)
            mode, name = data[at:end].decode().split(" ", 1)
            at = end + 21
            node = Node(join(folder, name), mode.zfill(6), data[end + 1 : at].hex())
            yield node
            if node.mode == FOLDER:
                yield from self._walk(node.oid, node.path)
