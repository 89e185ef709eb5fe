"""What upstream holds and has held, read with plain Git. It shares no code with skillpin."""

import hashlib
import io
import subprocess

from tests.support.repos import GIT_ENV


def digest(files):
    """Of (path, mode, content) triples."""
    records = sorted((path.encode(), mode, hashlib.sha256(content).hexdigest()) for path, mode, content in files)
    listing = b"".join(f"{mode} {sha256} ".encode() + path + b"\0" for path, mode, sha256 in records)
    return f"sha256:{hashlib.sha256(listing).hexdigest()}"


class History:
    """Every object of one repository, also those that a force-push left behind."""

    def __init__(self, path):
        def git(*args):
            return subprocess.run(["git", *args], cwd=path, env=GIT_ENV, capture_output=True, check=True).stdout

        self.head = git("rev-parse", "main").decode().strip()
        self._objects = {"commit": {}, "tree": {}, "blob": {}}
        stream = io.BytesIO(git("cat-file", "--batch-all-objects", "--batch"))
        while header := stream.readline().decode().split():
            self._objects[header[1]][header[0]] = stream.read(int(header[2]) + 1)[:-1]

    def made_at(self, commit):
        committer = next(line for line in self._objects["commit"][commit].splitlines() if line.startswith(b"committer"))
        return int(committer.split()[-2])

    def skills(self, commit):
        """Folder and digest by name, which in the soak is the folder's. A skill with no frontmatter has no digest."""
        files = list(self._files(self._objects["commit"][commit].split()[1].decode()))
        found = {}
        for manifest, _, text in files:
            if manifest.endswith("/SKILL.md"):
                inside = manifest.removesuffix("SKILL.md")
                own = [(path.removeprefix(inside), *rest) for path, *rest in files if path.startswith(inside)]
                found[inside.split("/")[-2]] = inside[:-1], digest(own) if text.startswith(b"---") else None
        return found

    def every_digest(self):
        return {digest for commit in self._objects["commit"] for _, digest in self.skills(commit).values()}

    def _files(self, tree, above=""):
        rest = self._objects["tree"][tree]
        while rest:
            entry, _, rest = rest.partition(b"\0")
            (mode, name), oid, rest = entry.decode().split(" ", 1), rest[:20].hex(), rest[20:]
            if mode == "40000":
                yield from self._files(oid, f"{above}{name}/")
            else:
                yield above + name, mode, self._objects["blob"][oid]
