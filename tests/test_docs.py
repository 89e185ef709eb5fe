"""The manual keeps up with the product."""

import os
import re
import subprocess
import sys
from pathlib import Path

from skillpin.settings import VARIABLES
from tests.cli.test_commands import commands
from tests.support.waiting import PATIENCE

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
PACKAGE = ROOT / "worker/skillpin"
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def prose(page):
    """Return a page's text without its code blocks."""
    return CODE_BLOCK.sub("", page.read_text())


def links(page):
    """Yield the file and the anchor of each link that stays in the repository."""
    without_code = re.sub(r"`[^`\n]*`", "", prose(page))
    for link in re.findall(r"\]\((?!https?://)([^)\s]+)\)", without_code):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        yield target.resolve(), anchor


def anchors(page):
    """Return the anchors that GitHub makes of a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def source_paths(page):
    """Yield each source path in backticks, written from the repository's root or from the package."""
    folders = {"worker", "models", "tests", "deploy", "docs"}
    folders |= {path.name for path in PACKAGE.iterdir() if path.is_dir()}
    for path in re.findall(r"`([\w@.-]+/[\w@./-]*)`", prose(page)):
        # A skill has a scripts folder too, so only a file in it is taken for one of the project's.
        is_script = page.parent.name == "internals" and re.fullmatch(r"scripts/.+", path)
        if is_script or path.partition("/")[0] in folders:
            yield path


def test_the_settings_page_names_every_setting_and_no_other():
    named = set(re.findall(r"SKILLPIN_\w+", (ROOT / "docs/reference/settings.md").read_text()))
    assert named >= set(VARIABLES.values())
    assert {name for name in named if name.removesuffix("_FILE") not in VARIABLES.values()} <= set(VARIABLES.values())


def test_the_commands_page_names_every_command():
    page = (ROOT / "docs/reference/commands.md").read_text()
    assert [path for path, _ in commands() if f"`{' '.join(path)}" not in page] == []


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for target, anchor in links(page):
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {target}#{anchor}")
    assert broken == []


def test_the_index_lists_every_page():
    index = DOCS / "README.md"
    listed = {target for target, _ in links(index)}
    assert [page for page in DOCS.rglob("*.md") if page != index and page.resolve() not in listed] == []


def test_the_source_paths_that_pages_name_exist():
    named = [(page.name, path) for page in PAGES for path in source_paths(page)]
    assert named
    assert [(page, path) for page, path in named if not (ROOT / path).exists() and not (PACKAGE / path).exists()] == []


def test_the_functions_that_pages_name_are_in_the_files_that_they_name():
    named = [pair for page in PAGES for pair in re.findall(r"`(\w+)`\s+in\s+`(\w+/[\w/]+\.py)`", prose(page))]
    assert named
    for name, path in named:
        file = PACKAGE / path if (PACKAGE / path).exists() else ROOT / path
        assert re.search(rf"^\s*(def |class )?{name}\b", file.read_text(), re.MULTILINE), f"{name} in {path}"


def test_the_tutorial_runs_as_written_and_prints_what_it_shows(lite, tmp_path):
    separator = "-- next step --"
    commands_of_steps = []
    shown_in_steps = []
    for language, block in CODE_BLOCK.findall((DOCS / "tutorial.md").read_text()):
        if language == "sh":
            commands_of_steps.append(block)
            shown_in_steps.append([])
        else:
            shown_in_steps[-1] += block.splitlines()
    script = f"echo '{separator}'\n".join(commands_of_steps)
    environment = lite.environment | {"TMPDIR": str(tmp_path)}
    environment["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), environment["PATH"]])

    answer_to_review = "a\n"
    output = subprocess.check_output(
        ["sh", "-ec", script], input=answer_to_review, env=environment, cwd=tmp_path, text=True, timeout=PATIENCE
    )

    assert any(shown_in_steps)
    for shown, printed in zip(shown_in_steps, output.split(separator), strict=True):
        assert [line for line in shown if line not in printed] == [], printed


def test_the_example_of_an_agent_at_work_prints_what_its_page_shows(tmp_path):
    _, shown = CODE_BLOCK.findall((DOCS / "guides/memory.md").read_text())[-1]
    command = [sys.executable, ROOT / "examples/agent_at_work.py"]
    environment = os.environ | {"TMPDIR": str(tmp_path), "SKILLPIN_HOME": str(tmp_path / "the reader's own")}
    printed = subprocess.check_output(command, env=environment, cwd=tmp_path, text=True, timeout=PATIENCE)
    assert [line for line in shown.splitlines() if line not in printed.splitlines()] == [], printed
    assert all(part in printed for part in ("Look the invoice up", "It is due on 1 March.", "system of record wins"))
    assert list(tmp_path.iterdir()) == []
