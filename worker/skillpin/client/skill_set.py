"""Present the skills of one run as a read-only tree of files."""

import posixpath
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from skillpin.client.listing import render_listing
from skillpin.client.sandbox import Sandbox, place
from skillpin.client.skill import Skill
from skillpin.domain.outlets.delivery import ServedSet, ServedSkill, check_contents, writable_files
from skillpin.domain.skill.discovery import manifest_among
from skillpin.domain.skill.revision import EXECUTABLE, File, is_code
from skillpin.errors import Refusal, UsageError
from skillpin.folders.writing import Content

DEFAULT_ROOT = "/skills"


class SkillSet:
    """The skills of one run, as `Client.snapshot` and `read_folders` return them.

    A file is fetched and checked when it is first needed.
    """

    def __init__(
        self,
        served: ServedSet,
        fetch: Callable[[ServedSkill, Collection[str]], Mapping[str, bytes]],
        root: str,
        encodings: Mapping[str, str] | None = None,
    ) -> None:
        """`encodings` names, by SHA-256, the encoding of each fetched file that is not UTF-8."""
        if not root.startswith("/") or not root.isprintable():
            raise UsageError(f"The root {root!r} is no absolute path. Give one such as {DEFAULT_ROOT}.")
        self.root = _normalize(root)
        skills = [replace(skill, files=writable_files(skill.files)) for skill in served.skills]
        self.skills = tuple(self._describe(skill) for skill in skills)
        self.code_execution = served.code_execution
        self._runners = served.script_runners
        self._fetch = fetch
        self._served = {skill.name: skill for skill in skills}
        self._files = {self._path(skill, file.path): (skill, file) for skill in skills for file in skill.files}
        self._contents: dict[str, bytes] = {}
        self._encodings = {} if encodings is None else encodings

    def listing(self) -> str:
        """Return the part of the system prompt that tells the model of its skills. It is empty if there are none."""
        return render_listing(self.skills, self.code_execution, self._runners)

    def ls(self, path: str = "") -> list[str]:
        """List the absolute paths in a folder, with a slash after each folder. A relative `path` starts at the root."""
        wanted = self._absolute(path)
        if wanted in self._files:
            return [wanted]
        prefix = posixpath.join(wanted, "")
        children = set()
        for known_path in (*self._files, f"{self.root}/"):
            name, slash, _ = known_path.removeprefix(prefix).partition("/")
            if known_path.startswith(prefix) and name:
                children.add(prefix + name + slash)
        entries = sorted(children)
        if not entries and wanted != self.root:
            raise Refusal("file_not_found", f"There is no folder {wanted}. The skills are in {self.root}.")
        return entries

    def read_bytes(self, path: str) -> bytes:
        """Return a file's content. A relative `path` starts at the root."""
        wanted = self._absolute(path)
        if wanted not in self._files:
            message = f"There is no file {wanted}. List a folder in {self.root} to see what it holds."
            raise Refusal("file_not_found", message)
        skill, file = self._files[wanted]
        self._load(skill, [file])
        return self._contents[file.sha256]

    def read_file(self, path: str) -> str:
        """Return a file's text, read in the same encoding as the library reads it. A binary file is refused."""
        data = self.read_bytes(path)
        _, file = self._files[self._absolute(path)]
        text = data.decode(self._encodings.get(file.sha256, "utf-8"), errors="replace")
        if "\0" in text:
            raise Refusal("not_text", f"{self._absolute(path)} is a binary file. Use it from a sandbox.")
        return text.removeprefix("\ufeff")

    def place(self, sandbox: Sandbox) -> list[str]:
        """Write the skills into a sandbox, and return the names of those that were not there already.

        Skills that an earlier call put there and that this set lacks are taken out.
        """
        return place(sandbox, self.root, {skill.name: skill.digest for skill in self.skills}, self._contents_of)

    def _contents_of(self, name: str) -> list[Content]:
        skill = self._served[name]
        self._load(skill, skill.files)
        return [Content(file.path, self._contents[file.sha256], file.mode == EXECUTABLE) for file in skill.files]

    def _load(self, skill: ServedSkill, files: Collection[File]) -> None:
        """Fetch and check those of the files that are not in memory yet."""
        missing = {file.sha256: file for file in files if file.sha256 not in self._contents}
        if not missing:
            return
        contents = self._fetch(skill, sorted(missing))
        check_contents(skill.name, missing.values(), contents)
        self._contents |= {sha256: contents[sha256] for sha256 in missing}

    def _describe(self, skill: ServedSkill) -> Skill:
        manifest = manifest_among(file.path for file in skill.files) or ""
        others = tuple(self._path(skill, file.path) for file in skill.files if file.path != manifest)
        has_scripts = any(map(is_code, skill.files))
        return Skill(skill.name, skill.description, skill.digest, self._path(skill, manifest), others, has_scripts)

    def _path(self, skill: ServedSkill, path: str) -> str:
        return posixpath.join(self.root, skill.name, path)

    def _absolute(self, path: str) -> str:
        return _normalize(posixpath.join(self.root, path))


def _normalize(path: str) -> str:
    return posixpath.normpath(f"/{path.lstrip('/')}")
