"""Real Git repositories, built commit by commit."""

import hashlib
import json
import os
import subprocess
from dataclasses import dataclass

GIT_ENV = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    **{
        f"GIT_{role}_{key}": value
        for role in ("AUTHOR", "COMMITTER")
        for key, value in (("NAME", "Test"), ("EMAIL", "test@example.com"))
    },
}


@dataclass(frozen=True)
class Executable:
    content: str | bytes


@dataclass(frozen=True)
class Link:
    content: str


class Submodule:
    pass


def skill_md(name, body="Do the work.", description=None, extra=""):
    return f"---\nname: {name}\ndescription: {description or f'Use for {name}.'}\n{extra}---\n\n{body}\n"


def skill(name, body="Do the work.", at=None, **more):
    """The files of a skill with nothing but a SKILL.md."""
    return {f"{at or f'skills/{name}'}/SKILL.md": skill_md(name, body, **more)}


def as_bytes(content):
    content = getattr(content, "content", content)
    return content.encode() if isinstance(content, str) else content


def expected_digest(files):
    """The digest as the docs define it, computed apart from the product."""
    records = b"".join(
        b"%s %s %s\0"
        % (
            b"100755" if isinstance(files[path], Executable) else b"100644",
            hashlib.sha256(as_bytes(files[path])).hexdigest().encode(),
            path.encode(),
        )
        for path in sorted(files, key=str.encode)
    )
    return "sha256:" + hashlib.sha256(records).hexdigest()


class Repo:
    def __init__(self, path, url, branch="main", object_format="sha1"):
        self.path, self.url, self.branch = path, url, branch
        self._branches = set()
        self._clock = 1_700_000_000
        path.mkdir(parents=True)
        self.git("init", "--quiet", "--bare", "--template=", "-b", branch, f"--object-format={object_format}")

    def git(self, *args, feed=None):
        done = subprocess.run(["git", *args], cwd=self.path, env=GIT_ENV, input=feed, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode(errors="replace").strip()

    def push(self, *changes, branch=None, rewrite=False, message="Change"):
        """Commit mappings of path to content; None removes a path. `rewrite` force-pushes only these files."""
        ref = f"refs/heads/{branch or self.branch}"
        self._clock += 1
        head = f"commit {ref}\nmark :1\ncommitter Test <test@example.com> {self._clock} +0000\n"
        stream = [f"{head}data {len(message.encode())}\n{message}\n".encode()]
        if ref in self._branches and not rewrite:
            stream.append(f"from {ref}^0\n".encode())
        for path, content in (item for change in changes for item in change.items()):
            quoted = json.dumps(path, ensure_ascii=False)
            if content is None:
                stream.append(f"D {quoted}\n".encode())
            elif content is Submodule:
                stream.append(f"M 160000 {'1' * 40} {quoted}\n".encode())
            else:
                mode = {Executable: 100755, Link: 120000}.get(type(content), 100644)
                data = as_bytes(content)
                stream += [f"M {mode} inline {quoted}\ndata {len(data)}\n".encode(), data, b"\n"]
        self._branches.add(ref)
        return self.git("fast-import", "--quiet", "--force", feed=b"".join([*stream, b"\nget-mark :1\n"]))

    def blob(self, content):
        return self.git("hash-object", "-w", "--stdin", feed=as_bytes(content))

    def raw_tree(self, *entries):
        """A tree of (mode, name, id), unchecked: it may hold what Git would refuse to commit."""
        data = b"".join(
            b"%s %s\0%s" % (mode.encode(), as_bytes(name), bytes.fromhex(oid)) for mode, name, oid in entries
        )
        return self.git("hash-object", "-w", "-t", "tree", "--literally", "--stdin", feed=data)

    def push_tree(self, tree):
        self.git("update-ref", f"refs/heads/{self.branch}", self.git("commit-tree", "-m", "Change", tree))
