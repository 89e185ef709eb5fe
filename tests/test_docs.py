"""The manual keeps up with the product."""

import re
from pathlib import Path

from skillpin.settings import VARIABLES
from tests.cli.test_commands import commands

ROOT = Path(__file__).parents[1]


def test_the_settings_page_names_every_setting_and_no_other():
    named = set(re.findall(r"SKILLPIN_\w+", (ROOT / "docs/reference/settings.md").read_text()))
    assert named >= set(VARIABLES.values())
    assert {name for name in named if name.removesuffix("_FILE") not in VARIABLES.values()} <= set(VARIABLES.values())


def test_the_commands_page_names_every_command():
    page = (ROOT / "docs/reference/commands.md").read_text()
    assert [path for path, _ in commands() if f"`{' '.join(path)}" not in page] == []


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        for target, anchor in re.findall(r"\]\(([\w./-]+)(?:#([\w-]+))?\)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.MULTILINE)
                assert anchor in [heading.lower().replace(" ", "-") for heading in headings], f"{page.name}: {anchor}"
