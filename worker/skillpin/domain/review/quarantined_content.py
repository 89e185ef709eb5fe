"""Recognise quarantined content, whatever it is called and wherever it lies.

A copy of the instructions is certain enough to withhold a skill. Mere likeness is a danger for a reviewer to judge.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from skillpin.domain.common.decoding import decode
from skillpin.domain.common.limits import Limits
from skillpin.domain.review.findings import Finding
from skillpin.domain.skill.discovery import manifest_among
from skillpin.domain.skill.frontmatter import stored_frontmatter
from skillpin.domain.skill.licences import is_licence
from skillpin.domain.skill.revision import File, is_code
from skillpin.domain.skill.tree import basename

RULE = "quarantined_content"
Read = Callable[[File], bytes]
Phrase = tuple[str, str, str]

_SCRIPT_PATH = re.compile(r"/scripts/|\.(?:py|sh|bash|zsh|ps1|bat|cmd|[cm]?[jt]s|rb|pl|php)$", re.IGNORECASE)
_FIRST_HEADING = re.compile(r"\A(?:#+[ \t].*|.+\n=+[ \t]*)\n")
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
# A shorter text turns up inside other skills by chance.
_FEWEST_WORDS_TO_SEARCH = 8
# Unrelated skills share a shorter body, such as "See the README". What they do is then in their descriptions.
_FEWEST_WORDS_OF_A_BODY = 4
_FEWEST_SHARED_PHRASES = 5
_FEWEST_RETURNING_PHRASES = 3
_LEAST_SHARE = 0.6


def is_manifest(file: File) -> bool:
    """Tell whether a file is a SKILL.md at any depth. Some agents load a nested one as a skill."""
    return manifest_among([basename(file.path)]) is not None


def is_script(file: File) -> bool:
    """Tell whether a file has content, and is a script by its mode, its folder or its extension."""
    return file.size > 0 and (is_code(file) or bool(_SCRIPT_PATH.search(file.path)))


@dataclass(frozen=True)
class Instructions:
    """What a SKILL.md tells an agent, without its frontmatter and with its white space evened out."""

    name: str
    description: str
    text: str
    """The body, or the description if there is no body."""
    without_heading: str
    """The same, less a first heading, which usually repeats the name."""

    @classmethod
    def read(cls, manifest: bytes, limits: Limits) -> Self:
        """Return the instructions of a stored SKILL.md."""
        frontmatter = stored_frontmatter(manifest, limits)
        description = str(frontmatter.fields.get("description", ""))
        text = frontmatter.body.strip() or description
        name = str(frontmatter.fields.get("name", ""))
        return cls(name, _even(description), _even(text), _even(_FIRST_HEADING.sub("", text)))

    @cached_property
    def _is_distinctive(self) -> bool:
        return len(_words(self.without_heading)) >= _FEWEST_WORDS_TO_SEARCH

    def are_in(self, manifest: bytes, limits: Limits) -> bool:
        """Tell whether another SKILL.md holds these instructions: short ones as all of its own, others anywhere."""
        if self.without_heading not in _even(decode(manifest).text):
            return False
        if self._is_distinctive:
            return True
        other = Instructions.read(manifest, limits)
        is_stub = len(_words(self.text)) < _FEWEST_WORDS_OF_A_BODY
        return other.text == self.text and (not is_stub or other.description == self.description)

    @cached_property
    def passage(self) -> frozenset[Phrase]:
        """The phrases by which a rewording is known."""
        return _passage(self.without_heading, self.name)

    def are_much_like(self, manifest: bytes) -> bool:
        """Tell whether another SKILL.md has most of the phrases of these instructions."""
        shared = self.passage.intersection(_phrases(_words(decode(manifest).text)))
        return len(shared) >= _enough_of(self.passage)


@dataclass(frozen=True)
class Quarantined:
    """The content of one quarantined revision."""

    files: Sequence[File]
    manifest: File
    instructions: Instructions

    @classmethod
    def read(cls, files: Sequence[File], read: Read, limits: Limits) -> Self:
        """Read the instructions of the revision that has these files."""
        path = manifest_among(file.path for file in files)
        manifest = next(file for file in files if file.path == path)
        return cls(files, manifest, Instructions.read(read(manifest), limits))

    def is_held_by(self, file: File, read: Read, limits: Limits) -> bool:
        """Tell whether a file is a copy of the SKILL.md, or another SKILL.md with its instructions."""
        if file.sha256 == self.manifest.sha256:
            return True
        return is_manifest(file) and self.instructions.are_in(read(file), limits)

    def unchanged_in(self, files: Sequence[File], read: Read, limits: Limits) -> list[str]:
        """List the paths among `files` whose content is still as it was quarantined, scripts first."""
        hashes = {file.sha256 for file in self.files if file.size and not is_licence(file.path)}
        same = [file for file in files if file.sha256 in hashes or self.is_held_by(file, read, limits)]
        return [file.path for file in sorted(same, key=lambda file: not is_script(file))]

    def passages(self, read: Read) -> list[frozenset[Phrase]]:
        """Return the phrases of the instructions and of each script, except those that hold the skill's name."""
        scripts = [decode(read(file)).text for file in self.files if is_script(file) and file != self.manifest]
        return [self.instructions.passage, *(_passage(script, self.instructions.name) for script in scripts)]


@dataclass(frozen=True)
class Fingerprint:
    """What a quarantined revision is recognised by."""

    content: Quarantined
    passages: Sequence[frozenset[Phrase]]
    """What likeness is measured against. Empty once a person has released the revision."""
    story: str
    """Where, when and why it was quarantined."""


def recurrences(
    old: Sequence[File], new: Sequence[File], read: Read, limits: Limits, known: Sequence[Fingerprint]
) -> list[Finding]:
    """Return a danger for each file of `new` that brings back quarantined content which `old` did not have."""
    before = _Revision(old, read, limits)
    after = _Revision(new, read, limits)
    messages: dict[str, str] = {}
    for fingerprint in known:
        for path in _returning_copies(before, after, fingerprint.content):
            messages[path] = f"This was quarantined, {fingerprint.story}"
    for fingerprint in known:
        for path in _returning_likenesses(before, after, fingerprint.passages):
            messages.setdefault(path, f"This is much like what was quarantined, {fingerprint.story}")
    return [Finding(RULE, "danger", path, None, messages[path]) for path in sorted(messages)]


@dataclass(frozen=True)
class _Revision:
    """One side of a change. Each file is parsed once, however many quarantines it is compared with."""

    files: Sequence[File]
    read: Read
    limits: Limits

    @cached_property
    def phrases(self) -> dict[str, set[Phrase]]:
        texts = [file for file in self.files if is_manifest(file) or is_script(file)]
        return {file.path: set(_phrases(_words(decode(self.read(file)).text))) for file in texts}

    @cached_property
    def _instructions(self) -> dict[File, str]:
        manifests = filter(is_manifest, self.files)
        return {file: Instructions.read(self.read(file), self.limits).without_heading for file in manifests}

    def paths_with_instructions_of(self, content: Quarantined) -> list[str]:
        wanted = content.instructions.without_heading
        return [
            file.path
            for file in self.files
            if self._instructions.get(file) == wanted or content.is_held_by(file, self.read, self.limits)
        ]


def _returning_copies(before: _Revision, after: _Revision, content: Quarantined) -> Iterator[str]:
    if not before.paths_with_instructions_of(content):
        yield from after.paths_with_instructions_of(content)
    scripts = {file.sha256 for file in content.files if is_script(file)} - {file.sha256 for file in before.files}
    yield from (file.path for file in after.files if file.sha256 in scripts)


def _returning_likenesses(before: _Revision, after: _Revision, passages: Sequence[frozenset[Phrase]]) -> Iterator[str]:
    """Yield the files that share most of a passage, and more of it than the earlier revision did."""
    for passage in passages:
        for path, phrases in after.phrases.items():
            shared = passage & phrases
            if len(shared) < _enough_of(passage):
                continue
            if len(shared.difference(*before.phrases.values())) >= _FEWEST_RETURNING_PHRASES:
                yield path


def _passage(text: str, name: str) -> frozenset[Phrase]:
    """Return the phrases of a text, except those that hold the skill's name."""
    words = f" {' '.join(_words(text))} "
    parts = words.split(f" {' '.join(_words(name))} ")
    return frozenset(phrase for part in parts for phrase in _phrases(part.split()))


def _enough_of(passage: frozenset[Phrase]) -> float:
    """Return how many of a passage's phrases make another text much like it."""
    return max(_FEWEST_SHARED_PHRASES, _LEAST_SHARE * len(passage))


def _even(text: str) -> str:
    return " ".join(text.split())


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def _phrases(words: Sequence[str]) -> Iterator[Phrase]:
    return zip(words, words[1:], words[2:], strict=False)
