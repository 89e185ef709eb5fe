"""Random patches, pushes and decisions, against a model that merges line by line without Git."""

import random
from collections import Counter
from dataclasses import dataclass, field

from sqlalchemy import select

from skillpin.services.library.contents import files_by_digest, read_contents
from skillpin_models import Revision
from tests.support.drafts import write_folder
from tests.support.repos import expected_digest, skill_md

NAMES = "abcde"
LINES = 4
ROUNDS = 14


def files_of(name, lines):
    """Two lines of each file can change. Git merges edits only if unchanged lines lie between them."""
    texts = [f"Step {number}: {line}\n\nThen {number}.\n\n" for number, line in enumerate(lines)]
    return {"SKILL.md": skill_md(name, "".join(texts[:2])), "references/more.md": "".join(texts[2:])}


@dataclass
class Model:
    """One skill. A revision is a tuple of lines, and the patch is the difference from `base` to `pin`."""

    name: str
    upstream: tuple = ("first",) * LINES
    base: tuple = upstream
    pin: tuple = upstream
    earlier: list = field(default_factory=list)

    def digest(self, lines):
        return expected_digest(files_of(self.name, lines))

    def sides(self):
        return zip(self.pin, self.base, self.upstream, strict=True)

    @property
    def has_conflict(self):
        return any(len(set(side)) == 3 for side in self.sides())

    def merged(self):
        """In a conflict, this keeps the patch's line."""
        return tuple(theirs if ours == base else ours for ours, base, theirs in self.sides())

    def move(self, pin, base):
        self.earlier.append((self.pin, self.base))
        self.pin, self.base = pin, base
        self.settle()

    def settle(self):
        """What upstream has taken of a patch is no part of it any more."""
        if not self.has_conflict and self.merged() == self.pin:
            self.base = self.upstream


def with_line(lines, number, line):
    return (*lines[:number], line, *lines[number + 1 :])


class Story:
    def __init__(self, app, repo, folder):
        self.app, self.repo, self.folder = app, repo, folder
        self.random = random.Random(7)
        self.models = [Model(name) for name in NAMES]
        self.seen = Counter()

    def new_line(self):
        return f"word {self.random.getrandbits(32)}"

    def push(self):
        for model in self.models:
            number = self.random.randrange(LINES)
            line = self.random.choice([self.new_line(), model.pin[number], model.upstream[number]])
            model.upstream = with_line(model.upstream, number, line)
            model.settle()
        files = (files_of(model.name, model.upstream).items() for model in self.models)
        self.repo.push(
            *({f"{name}/{path}": text for path, text in each} for name, each in zip(NAMES, files, strict=True))
        )

    def hand_in(self, model, lines, base):
        folder = write_folder(self.folder / model.name, files_of(model.name, lines))
        self.app("patch", model.name, "--from", folder, "--base", base, "--reason", "Ours.")

    def patch(self, model, _pending):
        lines = with_line(model.pin, self.random.randrange(LINES), self.new_line())
        self.hand_in(model, lines, model.digest(model.pin))
        model.move(lines, model.base)
        return "patch"

    def adopt(self, model, pending):
        if not pending:
            return None
        command = ("adopt", model.name, "--digest", pending, "--override", "--reason", "Now.")
        outcome = "resolve" if model.has_conflict else "adopt"
        if model.has_conflict:
            assert self.app.refused(*command)["code"] == "patch_conflict"
            self.hand_in(model, model.merged(), pending)
        else:
            self.app(*command)
        model.move(model.merged(), model.upstream)
        return outcome

    def reject(self, model, pending):
        return pending and self.app("reject", model.name, "--digest", pending) and "reject"

    def drop(self, model, _pending):
        if model.pin == model.base:
            return None
        self.app("patch", model.name, "--drop")
        model.move(model.base, model.base)
        return "drop"

    def roll_back(self, model, _pending):
        if not model.earlier or model.earlier[-1][0] == model.pin:
            return None
        pin, base = model.earlier[-1]
        self.app("rollback", model.name, "--digest", model.digest(pin))
        model.move(pin, base)
        return "rollback"

    def check(self):
        """Each pin is the model's, so no sync has moved one and none lacks a line of its patch."""
        skills = self.app.skills()
        for model in self.models:
            assert skills[model.name]["digest"] == model.digest(model.pin), model
            assert skills[model.name]["patched"] == (model.pin != model.base), model
            assert (skills[model.name]["state"] == "current") == (model.base == model.upstream), model


def test_no_sync_moves_a_pin_no_patch_is_lost_and_no_marker_is_served(lite, server, tmp_path):
    repo = server.repo("acme/skills", {"README.md": "Skills."})
    story = Story(lite, repo, tmp_path / "drafts")
    repo.push(*({f"{m.name}/{path}": text for path, text in files_of(m.name, m.pin).items()} for m in story.models))
    lite("connect", repo.url)
    acts = [story.patch] * 4 + [story.adopt] * 4 + [story.reject, story.drop, story.roll_back]
    for _ in range(ROUNDS):
        story.push()
        lite.sync()
        story.check()
        pending = lite.pending()
        for model in story.models:
            story.seen[story.random.choice(acts)(model, pending.get(model.name))] += 1
        story.check()
    assert {"patch", "adopt", "resolve", "reject", "drop", "rollback"} <= set(story.seen)
    # Outlets serve only what is stored.
    with lite.workspace() as workspace, workspace.db.read() as session:
        revisions = files_by_digest(session, session.scalars(select(Revision.digest)).all())
        contents = read_contents(session, [file for files in revisions.values() for file in files])
    assert not [data for data in contents.values() if b"<<<<<<<" in data or b"=======" in data]
    lite("clean")
    lite.sync("--force")
    story.check()
