"""One run's skills, as a read-only tree of files."""

import posixpath
from collections.abc import Callable, Collection, Mapping

from skillpin.client.listing import render_listing
from skillpin.client.sandbox import Sandbox, place
from skillpin.client.skill import Skill
from skillpin.domain.outlets.delivery import ServedSet, ServedSkill, check_contents
from skillpin.domain.skill.discovery import manifest_among
from skillpin.domain.skill.revision import EXECUTABLE, File, is_code
from skillpin.errors import Refusal, UsageError
from skillpin.folders.writing import Content

DEFAULT_ROOT = "/skills"


class SkillSet:
    """Made by `Client.snapshot` or `read_folders`. A file is fetched and checked when it is first needed."""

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
        self.root = _normal(root)
        self.skills = tuple(self._describe(skill) for skill in served.skills)
        self.code_execution = served.code_execution
        self._runners, self._fetch = served.script_runners, fetch
        self._served = {skill.name: skill for skill in served.skills}
        self._files = {self._path(skill, file.path): (skill, file) for skill in served.skills for file in skill.files}
        self._contents: dict[str, bytes] = {}
        self._encodings = {} if encodings is None else encodings

    def listing(self) -> str:
        """The part of the system prompt that tells the model of its skills. Empty if there are none."""
        return render_listing(self.skills, self.code_execution, self._runners)

    def ls(self, path: str = "") -> list[str]:
        """The absolute paths in a folder; a folder's ends in a slash. A relative `path` starts at the root."""
        wanted = self._absolute(path)
        if wanted in self._files:
            return [wanted]
        prefix = posixpath.join(wanted, "")
        below = (each.removeprefix(prefix) for each in (*self._files, f"{self.root}/") if each.startswith(prefix))
        entries = sorted({prefix + "".join(rest.partition("/")[:2]) for rest in below if rest.strip("/")})
        if not entries and wanted != self.root:
            raise Refusal("file_not_found", f"There is no folder {wanted}. The skills are in {self.root}.")
        return entries

    def read_bytes(self, path: str) -> bytes:
        if (wanted := self._absolute(path)) not in self._files:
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
        """Put the files at their paths in a sandbox, and take out skills that an earlier call put there and that
        this set lacks. Returns the names of those that were written: a digest that is there already is not.
        """
        return place(sandbox, self.root, {skill.name: skill.digest for skill in self.skills}, self._contents_of)

    def _contents_of(self, name: str) -> list[Content]:
        skill = self._served[name]
        self._load(skill, skill.files)
        return [Content(file.path, self._contents[file.sha256], file.mode == EXECUTABLE) for file in skill.files]

    def _load(self, skill: ServedSkill, files: Collection[File]) -> None:
        if missing := {file.sha256: file for file in files if file.sha256 not in self._contents}:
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
        return _normal(posixpath.join(self.root, path))


def _normal(path: str) -> str:
    return posixpath.normpath(f"/{path.lstrip('/')}")
