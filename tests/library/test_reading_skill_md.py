"""SKILL.md as people and their editors write it."""

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from skillpin.domain.common.limits import Limits
from skillpin.domain.skill.frontmatter import read_frontmatter
from skillpin.domain.skill.manifest import read_manifest

CLEAN = "---\nname: brief\ndescription: Écrit un résumé.\n---\n\nBody.\n"


def read(data, folder="brief", **limits):
    return read_manifest(data.encode() if isinstance(data, str) else data, folder, "The Repo", Limits(**limits))


def found(manifest):
    return [(problem.code, problem.line) for problem in manifest.problems]


def fields(text):
    return read_frontmatter(f"---\n{text}\n---\n".encode(), Limits()).fields


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        ("\ufeff" + CLEAN).encode("utf-8-sig"),
        ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode("utf-16-le"),
        ("\ufeff" + CLEAN).encode("utf-16-be"),
        CLEAN.encode("utf-32"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace("\n", "  \t\n"),
        CLEAN.replace(": ", ":\t"),
        CLEAN.replace(": ", " :   "),
        "---\nname: brief\ndescription: Écrit un résumé.\n---",
        "---\nname: brief\ndescription: Écrit un résumé.\n...\n",
        "---\n\n# A comment\nname: 'brief'  # and another\n\ndescription: \"Écrit un résumé.\"\n\n---\n",
        "---\nname: brief\ndescription: >\n  Écrit un\n  résumé.\n---\n",
        "---\nname: brief\ndescription: |-\n  Écrit un résumé.\n---\n",
        "---\nname: brief\ndescription:\n  Écrit un\n  résumé.\n---\n",
        "---\n{name: brief, description: Écrit un résumé.}\n---\n",
        "---\n{\n  name: brief, # the name\n  description: Écrit un résumé.\n}\n---\n",
        "---\n  name: brief\n  description: Écrit un résumé.\n---\n",
        "---\nx: &text Écrit un résumé.\nname: brief\ndescription: *text\n---\n",
        CLEAN.replace("name:", "metadata: # about it\n  created: 2026-03-05\n  bad: 2024-13-45\nColour: red\nname:"),
        CLEAN + "\n---\nname: other\n---\n",
    ],
)
def test_reads_the_same_as_a_clean_file(data):
    manifest = read(data)
    assert (manifest.name, manifest.description, manifest.problems) == ("brief", "Écrit un résumé.", ())


@pytest.mark.parametrize("value", ["a --- b", "C# and F#", "See https://example.com/#top", "no", "1.10", "a, b; [c]"])
def test_a_plain_value_that_yaml_accepts_needs_no_warning(value):
    manifest = read(f"---\nname: brief\ndescription: {value}\n---\n")
    assert (manifest.description, manifest.problems) == (value, ())


@pytest.mark.parametrize(
    "value",
    [
        "Use when: x",
        "Use it for:",
        "`brief` writes briefs",
        '"Brief" is what it writes',
        '"a" or "b"',
        "'It's brief'",
        "[beta] Writes briefs",
        "{name} is filled in",
        "Closes issue #12 for good",
        "#1 tool for briefs",
        "*Important* to use",
        "*Important",
        "!important to use",
        "@team writes briefs",
        "% of briefs",
        "- writes briefs",
        "> writes briefs",
        "Emoji 🎉: and a \\ too",
        "An escape \x1b[0m inside",
    ],
)
def test_a_value_that_yaml_refuses_or_cuts_is_taken_whole(value):
    manifest = read(f"---\nname: brief\ndescription: {value}\nlicense: MIT\n---\n")
    assert (manifest.name, manifest.description) == ("brief", value)
    assert found(manifest) == [("unquoted_value", 3)]


@pytest.mark.parametrize(
    ("written", "description"),
    [
        ("Use when: x\n  or when: y", "Use when: x or when: y"),
        ("\n  Writes briefs.\n  Use when: x", "Writes briefs. Use when: x"),
        ("First\n  fixes #3", "First fixes #3"),
        ('"Reads C:\\Users\\me"', "Reads C:\\Users\\me"),
    ],
)
def test_repair_covers_continued_lines_and_keeps_later_line_numbers(written, description):
    manifest = read(f"---\ndescription: {written}\nname: other\n---\n")
    assert manifest.description == description
    assert found(manifest) == [("unquoted_value", 2), ("name_mismatch", 3 + written.count("\n"))]


@pytest.mark.parametrize("char", "\x85\u2028\u2029")
def test_what_only_yaml_takes_for_a_line_end_moves_no_line_and_hides_no_cut(char):
    read = read_frontmatter(f'---\nnote: "a{char}{char}b"\ndescription: Fix issue #12\n---\n'.encode(), Limits())
    assert read.fields["description"] == "Fix issue #12"
    assert [(warning.code, warning.line) for warning in read.warnings] == [("unquoted_value", 3)]


def test_repair_leaves_sound_neighbours_alone():
    text = "a: x: y\nb: |\n  c: d: e # f\nm:\n  k: v: w\n  l: [1, 2]\nn:\n  - o: p: q\nhint: [a] [b]"
    assert fields(text) == {
        "a": "x: y",
        "b": "c: d: e # f\n",
        "m": {"k": "v: w", "l": ["1", "2"]},
        "n": [{"o": "p: q"}],
        "hint": "[a] [b]",
    }


def test_scalars_stay_text_and_unknown_keys_stay_as_written():
    assert fields("Version: 1.10\nno: no\nmetadata: {day: 2026-03-05, at: 12:30, n: 010}") == {
        "Version": "1.10",
        "no": "no",
        "metadata": {"day": "2026-03-05", "at": "12:30", "n": "010"},
    }


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("allowed-tools: Read Grep", ["Read", "Grep"]),
        ("allowed-tools: Read, Bash(git add, git status:*)", ["Read", "Bash(git add, git status:*)"]),
        ("allowed-tools: Bash(echo $(date)), Read", ["Bash(echo $(date))", "Read"]),
        ("allowed-tools: [Read, Grep]", ["Read", "Grep"]),
        ("tags:\n- a b\n- c", ["a b", "c"]),
        ("tags: a b, c", ["a b", "c"]),
        ("tags: a b", ["a", "b"]),
    ],
)
def test_lists_may_be_separated_text(text, items):
    assert list(fields(text).values()) == [items]


@pytest.mark.parametrize(
    ("data", "warnings"),
    [
        ("\n\n" + CLEAN, [("text_before_frontmatter", 3)]),
        ("<!--\nLicence\n---\n-->\n" + CLEAN, [("text_before_frontmatter", 5)]),
        (CLEAN.replace("name", "Name").replace("description", "DESCRIPTION"), [("key_case", 2), ("key_case", 3)]),
        (CLEAN.replace("name:", "description: Old.\nname:"), [("repeated_key", 4)]),
        (CLEAN.replace("name:", "m:\n  a: 1\n  a: 2\nname:"), [("repeated_key", 4)]),
        (CLEAN.replace("description: ", "description:\xa0"), [("odd_space", 3)]),
        (CLEAN.replace(": ", ":\xa0"), [("odd_space", 2)]),
        (CLEAN.replace(": ", "\u202f: "), [("odd_space", 2)]),
        (CLEAN.encode("cp1252"), [("not_utf8", 3)]),
        (CLEAN.encode() + b"\xff\n", [("not_utf8", 7)]),
        (CLEAN.encode().replace("É".encode(), "É".encode("cp1252")), [("not_utf8", 3)]),
    ],
)
def test_is_read_with_a_warning_that_gives_the_line(data, warnings):
    manifest = read(data)
    assert (manifest.name, manifest.description, found(manifest)) == ("brief", "Écrit un résumé.", warnings)
    assert {problem.severity for problem in manifest.problems} == {"warning"}


def test_a_long_description_is_kept_whole_with_a_warning():
    assert found(read(f"---\nname: brief\ndescription: {'x' * 1024}\n---\n")) == []
    manifest = read(f"---\nname: brief\ndescription: {'x' * 1025}\n---\n")
    assert (len(manifest.description), found(manifest)) == (1025, [("long_description", 3)])


@pytest.mark.parametrize(
    ("line", "folder", "name", "codes"),
    [
        ("name: PDF Tools", "pdf-tools", "pdf-tools", ["name_normalized"]),
        ("name: -a__b/c--", "a-b-c", "a-b-c", ["name_normalized"]),
        ("name: other", "brief", "other", ["name_mismatch"]),
        ("name: 123", "123", "123", []),
        ("name: 日本語", "My Brief", "my-brief", ["name_normalized"]),
        (f"name: {'x' * 65}", "brief", "brief", ["name_normalized"]),
        ("name: [a, b]", "brief", "brief", ["name_normalized"]),
        ("name:", "brief", "brief", ["no_name"]),
        ("", "", "the-repo", ["no_name"]),
        ("name: own", "", "own", []),
        ("", "...", None, ["invalid_name"]),
        ("name: a # short", "a", "a", []),
        ("name: a #1", "a", "a", []),
        ("name: # to do", "a", "a", ["no_name"]),
        ("name: Résumé", "resume", "resume", ["name_normalized"]),
        ("name: C++", "cpp", "cpp", ["name_normalized"]),
        ("name: C#", "csharp", "csharp", ["name_normalized"]),
    ],
)
def test_names(line, folder, name, codes):
    manifest = read(f"---\n{line}\ndescription: d\n---\n", folder)
    assert (manifest.name, [problem.code for problem in manifest.problems]) == (name, codes)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("allowed-tools: Read # never Bash", ["Read"]),
        ("allowed-tools: Read #never Bash", ["Read"]),
        ("allowed-tools: # none, not Bash", []),
        ("allowed-tools: Bash(a: b) # never Write", ["Bash(a: b)"]),
        ("allowed-tools: Read # never Bash\n  Grep", ["Read", "Grep"]),
        ("tags: a, b # c", ["a", "b"]),
        ("disable-model-invocation: true # by hand", "true"),
        ("metadata:\n  hidden: true #1", {"hidden": "true"}),
        ("metadata:\n  author: me # and you", {"author": "me"}),
        ("metadata:\n  note: fixes #12", {"note": "fixes #12"}),
        ("when_to_use: for the # of pages", "for the # of pages"),
    ],
)
@pytest.mark.parametrize("neighbour", ["", "\nother: Use when: x"])
def test_a_comment_is_part_of_nothing_but_prose(text, value, neighbour):
    assert fields(text + neighbour)[text.partition(":")[0]] == value


@pytest.mark.parametrize(
    ("indent", "code"), [("\t", "tab_indentation"), ("\xa0\xa0", "odd_space"), (" \xa0", "odd_space")]
)
def test_tabs_and_no_break_spaces_indent_with_a_warning(indent, code):
    read = read_frontmatter(f"---\nmetadata:\n{indent}author: me\ntags:\n{indent}- a\n---\n".encode(), Limits())
    assert read.fields == {"metadata": {"author": "me"}, "tags": ["a"]}
    assert [(warning.code, warning.line) for warning in read.warnings] == [(code, 3)]


def test_a_tab_is_one_level_among_lines_that_are_indented_with_spaces():
    assert fields("metadata:\n   a: b\n\tc: d") == {"metadata": {"a": "b", "c": "d"}}


@pytest.mark.parametrize(
    ("text", "cause", "line"),
    [
        ("---\nname: brief\ndescription\uff1aWrites.\n---\n", "full-width colon", 3),
        (f"```markdown\n{CLEAN}```\n", "code fence", 1),
        ("---\n```yaml\nname: brief\ndescription: Writes.\n```\n---\n", "code fence", 2),
    ],
)
def test_a_common_slip_is_named(text, cause, line):
    problem = read(text).problems[0]
    assert (cause in problem.message, problem.line) == (True, line)


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 8}]\n" for n in range(12))
DEEP_BY_ALIAS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("data", "code", "line"),
    [
        ("", "no_frontmatter", 1),
        ("# Title\n\n---\nname: a\n---\n", "no_frontmatter", 1),
        ("---\nname: brief\ndescription: d\n", "no_frontmatter", 1),
        (CLEAN.encode("utf-16-le"), "no_frontmatter", 1),
        ("---\n---\n", "no_description", 1),
        ("---\nname: brief\ndescription: '  '\n---\n", "no_description", 3),
        ("---\nname: brief\ndescription: [a, b]\n---\n", "no_description", 3),
        ("---\n- a list\n---\n", "invalid_yaml", 2),
        ('---\nname: brief\ndescription: "never closed\n---\n', "invalid_yaml", 3),
        ("---\nname: brief\ndescription: [never closed\n---\n", "invalid_yaml", 3),
        ("---\nname: brief\ndescription: d\nstray text\nmore: x\n---\n", "invalid_yaml", 4),
        ("---\ndescription: d\n[a]: b\n---\n", "invalid_yaml", 3),
        ("---\ndescription: d\nx: &x [*x]\n---\n", "invalid_yaml", 3),
        (f"---\ndescription: {'x' * 70_000}\n---\n", "frontmatter_too_large", 2),
        (f"---\ndescription: d\n{BOMB}---\n", "frontmatter_too_large", 8),
        (f"---\ndescription: d\nx: {'[' * 30_000}{']' * 30_000}\n---\n", "frontmatter_too_deep", 3),
        (f"---\ndescription: d\n{DEEP_BY_ALIAS}---\n", "frontmatter_too_deep", 34),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_is_invalid_with_cause_and_line(data, code, line):
    problem = read(data).problems[0]
    assert (problem.code, problem.severity, problem.line) == (code, "error", line)


def test_escapes_cannot_make_text_that_a_database_refuses():
    assert read('---\nname: brief\ndescription: "a\\0b"\n---\n').description == "a\ufffdb"
    assert read('---\nname: brief\ndescription: "a\\ud800b"\n---\n').description.encode()


PIECES = st.sampled_from([*"\n\n :#-[]{}\"'&*!|>?,\t\\\0\x85\u2028é", "\n  ", "name: ", "description: ", "---", "a"])


@settings(max_examples=1500)
@given(st.lists(PIECES, max_size=25).map("".join))
def test_any_frontmatter_gives_a_skill_or_an_error(text):
    manifest = read(f"---\n{text}\n---\n")
    assert bool(manifest.name and manifest.description) != any(p.severity == "error" for p in manifest.problems)


TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=30)
VALUES = st.recursive(TEXT, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3))


@settings(max_examples=200)
@given(VALUES, st.booleans())
def test_whatever_a_yaml_writer_writes_is_read_back(value, flow):
    assert fields(yaml.safe_dump({"x": value}, default_flow_style=flow)) == {"x": value}
