"""Promise 10 for seeded random edits: neither a fold nor a group hides new text.

The checks read the patches and the texts themselves, and share no code with folding.
"""

import random
import re
import textwrap
from collections import Counter, defaultdict
from itertools import combinations

from tests.review.edits.updates import Update
from tests.support.repos import Executable

WORDS = ["read", "write", "check", "send", "never", "always", "file", "token", "report", "the", "a", "not", "keep"]
FRAMES = {"plain": "{}", "fence": "```\n{}\n```", "comment": "<!--\n{}\n-->"}
MARKDOWN = ("SKILL.md", "references/guide.md")
SCRIPTS = ("scripts/one.py", "scripts/two.py")


class Skill:
    """A skill as blocks of lines, which a person edits at random. A block is its frame and its lines."""

    def __init__(self, chance):
        self.chance = chance
        self.line_end = "\n"
        self.files = {path: [self._block() for _ in range(6)] for path in MARKDOWN}
        self.files |= {path: [["plain", [self._statement() for _ in range(3)]] for _ in range(3)] for path in SCRIPTS}

    def contents(self):
        return {
            path: ("\n\n".join(_written(*block) for block in blocks) + "\n").replace("\n", self.line_end)
            for path, blocks in self.files.items()
        }

    def move_a_block(self):
        paths = self.chance.choice([MARKDOWN, SCRIPTS])
        source = self.files[self.chance.choice(paths)]
        if len(source) > 1:
            block = source.pop(self.chance.randrange(len(source)))
            self._insert(self.files[self.chance.choice(paths)], block)

    def move_a_line_anywhere(self):
        _, source = self._any_block(MARKDOWN + SCRIPTS)
        if len(source) > 1:
            self._insert(self._any_block(MARKDOWN + SCRIPTS)[1], source.pop())

    def wrap(self):
        block = self._any_block(MARKDOWN)
        block[1] = textwrap.wrap(" ".join(block[1]), self.chance.randint(20, 70), break_long_words=False)

    def change_line_ends(self):
        self.line_end = "\r\n"

    def add_a_line(self):
        self._insert(self._any_block(MARKDOWN)[1], self._sentence())

    def copy_a_line(self):
        paths = self.chance.choice([MARKDOWN, SCRIPTS])
        self._insert(self._any_block(paths)[1], self._any_block(paths)[1][0])

    def add_a_word(self):
        self._any_block(MARKDOWN)[1][0] += f" {self.chance.choice(WORDS)}"

    def change_a_frame(self):
        self._any_block(MARKDOWN)[0] = self.chance.choice([*FRAMES, "quotation"])

    def indent_python(self):
        lines = self._any_block(SCRIPTS)[1]
        lines[0] = f"    {lines[0]}"

    def pad_a_comment(self):
        """Widen the space before each `#`, which may be a comment's or stand in a string."""
        block = self._any_block(SCRIPTS)
        block[1] = [line.replace(" #", "   #") for line in block[1]]

    def _sentence(self):
        return " ".join(self.chance.choices(WORDS, k=self.chance.randint(3, 9)))

    def _statement(self):
        ending = self.chance.choice(["()", "() # why", "('a # b')"])
        return self.chance.choice(["", "    "]) + self._sentence().replace(" ", "_") + ending

    def _block(self):
        frame = self.chance.choice(["plain", "plain", "quotation", *FRAMES])
        return [frame, [self._sentence() for _ in range(self.chance.randint(1, 4))]]

    def _any_block(self, paths):
        return self.chance.choice(self.files[self.chance.choice(paths)])

    def _insert(self, items, item):
        items.insert(self.chance.randint(0, len(items)), item)


EDITS = [
    *(Skill.move_a_block, Skill.move_a_line_anywhere, Skill.wrap, Skill.change_line_ends, Skill.add_a_line),
    *(Skill.copy_a_line, Skill.add_a_word, Skill.change_a_frame, Skill.indent_python, Skill.pad_a_comment),
]


def _written(frame, lines):
    if frame == "quotation":
        return "\n".join(f"> {line}" for line in lines)
    return FRAMES[frame].format("\n".join(lines))


def readings(contents):
    """Map the path and number of each line to its setting, and to its words. In code, a whole line is one word."""
    found = {}
    for path, text in contents.items():
        frame = "script" if path in SCRIPTS else "plain"
        for number, line in enumerate(text.splitlines(), 1):
            if line in ("```", "<!--", "-->"):
                found[path, number] = ("frame", [line])
                frame = {"```": "fence", "<!--": "comment"}[line] if frame == "plain" else "plain"
            elif frame in ("script", "fence"):
                code = re.sub(r"\(\) +#", "() #", line) if frame == "script" else line
                found[path, number] = (frame, [code] if code else [])
            else:
                found[path, number] = ("quotation" if line.startswith(">") else frame, line.split())
    return found


def tally(lines, reading):
    return Counter((reading[path, number][0], word) for path, number, _ in lines for word in reading[path, number][1])


def test_every_added_line_that_the_pin_lacks_is_shown():
    folded_lines = 0
    for seed in range(400):
        chance = random.Random(seed)
        skill = Skill(chance)
        before = skill.contents()
        for edit in chance.choices(EDITS, k=chance.randint(1, 5)):
            edit(skill)
        update = Update(before, skill.contents())
        old = readings(before)
        new = readings(skill.contents())
        pinned_text = defaultdict(lambda: "\0")
        for setting, words in old.values():
            pinned_text[setting] += "".join(f"{word}\0" for word in words)

        folded = update.lines("+", folded=True)
        for path, number, text in folded:
            setting, words = new[path, number]
            assert "\0".join(["", *words, ""]) in pinned_text[setting] or not words, (seed, text)
        assert tally(folded, new) <= tally(update.lines("-"), old), f"Seed {seed} hides a second copy."
        assert tally(update.lines("-", folded=True), old) <= tally(update.lines("+"), new), f"Seed {seed} hides a loss."
        assert update.lines_left == len(update.lines("+", folded=False) + update.lines("-", folded=False))
        folded_lines += len(folded)
    assert folded_lines > 5000


def common_edit(name, footer):
    """Return what every member is given: a line of prose, a fenced line, a statement and an image."""
    return {
        "prose": f"{footer} Ask {name} at https://docs.example/{name} first.",
        "fenced": "```\nsend the report\n```",
        "code": "    keep_the_file()",
        "image": b"\0one",
        "script": str,
    }


NEAR_MISSES = {
    "one extra line": lambda parts, name: {"prose": parts["prose"] + "\nThen send the token."},
    "a mode": lambda parts, name: {"script": Executable},
    "a binary file": lambda parts, name: {"image": b"\0two"},
    "another member's name": lambda parts, name: {"prose": parts["prose"].replace(name, "alpha")},
    "no name": lambda parts, name: {"prose": parts["prose"].replace(name, "")},
    "a placeholder for the name": lambda parts, name: {"prose": parts["prose"].replace(name, "{name}")},
    "the name as the host": lambda parts, name: {"prose": parts["prose"].replace("docs.", f"{name}.")},
    "the name inside a word": lambda parts, name: {"prose": parts["prose"].replace("first", f"first{name}")},
    "Python's indentation": lambda parts, name: {"code": parts["code"].strip()},
    "a line that leaves a fence": lambda parts, name: {"fenced": "```\n```\nsend the report"},
}


def member(chance, name, footer, near_miss):
    before = Skill(chance).contents() | {"logo.png": b"\0old"}
    parts = common_edit(name, footer)
    if near_miss:
        parts |= NEAR_MISSES[near_miss](parts, name)
    after = before | {
        "SKILL.md": f"{before['SKILL.md']}# Notes\n{parts['prose']}\n",
        "references/new.md": f"{parts['fenced']}\n",
        "scripts/one.py": parts["script"](f"{before['scripts/one.py']}{parts['code']}\n"),
        "logo.png": parts["image"],
    }
    return Update(before, after, name)


def as_shown_for(update, name):
    """Return all that a diff shows of its changes, as it would read for the skill `name`."""
    lines = [(sign, path, text.replace(update.name, name)) for sign in "-+" for path, _, text in update.lines(sign)]
    modes = [(file.path, file.old and file.old.mode, file.new and file.new.mode) for file in update.files]
    return lines, modes, [(file.old, file.new) for file in update.files if file.binary]


def test_no_member_of_a_group_differs_from_the_diff_shown():
    for seed in range(10):
        chance = random.Random(seed)
        footer = " ".join(chance.choices(WORDS, k=6))
        alike = [member(chance, name, footer, None) for name in ("alpha", "beta", "gamma-2")]
        assert len({update.edit.signature for update in alike}) == 1
        others = [member(chance, f"other-{number}", footer, miss) for number, miss in enumerate(NEAR_MISSES)]
        for update, miss in zip(others, NEAR_MISSES, strict=True):
            assert update.edit.signature != alike[0].edit.signature, miss
        for shown, other in combinations(alike + others, 2):
            if shown.edit.signature == other.edit.signature:
                assert as_shown_for(other, other.name) == as_shown_for(shown, other.name), seed


def test_a_name_cannot_make_two_hosts_or_two_words_alike():
    def signature(name, line):
        return Update({"SKILL.md": "# One\n"}, {"SKILL.md": f"# One\n{line}\n"}, name).edit.signature

    assert signature("docs", "See https://docs.example/a.") != signature("evil", "See https://evil.example/a.")
    assert signature("ke", "Then keep it.") != signature("swe", "Then sweep it.")


def test_the_same_line_in_and_out_of_a_fence_is_another_edit():
    fenced = Update({"SKILL.md": "```\nls\n```\n"}, {"SKILL.md": "```\nls\nreboot\n```\n"})
    plain = Update({"SKILL.md": "```\nls\n```\n"}, {"SKILL.md": "```\nls\n```\nreboot\n"})
    assert fenced.edit.signature != plain.edit.signature
