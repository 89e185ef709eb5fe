"""Which skills refer to which."""

import pytest
from sqlalchemy import func, select

from skillpin.domain.search.mentions import candidates
from skillpin.domain.search.texts import Text
from skillpin.errors import Refusal
from skillpin.services.search.mentions import Mentions, mentions_of, missing_mentions
from skillpin_models import SearchDocument
from tests.support.actors import ADMIN
from tests.support.repos import skill


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Use the pdf skill.", "pdf"),
        ("Ask our `pdf` skill", "pdf"),
        ("**Skill:** **pdf**", "pdf"),
        ("Call office:pdf first", "pdf"),
        ("Run `/office:pdf`", "pdf"),
        ("Run /pdf.", "pdf"),
        ("[More](../pdf/SKILL.md)", "pdf"),
        ("```\npython skills/pdf/run.py\n```", "pdf"),
        ("Then fill-forms, if needed.", "fill-forms"),
    ],
)
def test_a_mention(text, name):
    assert candidates([Text("SKILL.md", text)]) == {name}


@pytest.mark.parametrize(
    "text",
    [
        "Review the pdf, then `review` it with skill.",
        "Either html/pdf or GET /review",
        "https://example.com/skills/pdf https://example.com/fill-forms",
        "Pass --fill-forms, read fill-forms.md and docs/fill-forms",
        "npm run build:pdf with the scope files:read:pdf",
        "```\nfill-forms /pdf\n```",
    ],
)
def test_no_mention(text):
    assert candidates([Text("SKILL.md", text), Text("run.py", "Use the pdf skill.")]) == set()


def test_mentions_follow_pins_and_find_a_skill_that_arrives_later(app, server):
    repo = server.repo("acme/skills", skill("report", "Use /pdf, /report and draw-charts."), skill("pdf"))
    app("connect", repo.url)
    with app.workspace() as workspace:
        assert mentions_of(workspace, ADMIN, "report") == Mentions(["pdf"], [])
        assert mentions_of(workspace, ADMIN, "pdf") == Mentions([], ["report"])
        repo.push(skill("draw-charts"), skill("draw"), skill("report", "Only draw-charts."))
        app.sync()
        assert mentions_of(workspace, ADMIN, "draw-charts").used_by == ["report"]
        assert mentions_of(workspace, ADMIN, "draw").used_by == []
        assert mentions_of(workspace, ADMIN, "report").uses == ["draw-charts", "pdf"]
        assert mentions_of(workspace, ADMIN, "report", app.pending()["report"]).uses == ["draw-charts"]
        app.adopt_all()
        assert mentions_of(workspace, ADMIN, "pdf").used_by == []
        with pytest.raises(Refusal, match="no revision"):
            mentions_of(workspace, ADMIN, "report", app.pins()["pdf"])


def test_lacking_names_what_the_library_has_and_the_set_does_not(app, server):
    skills = [skill("report", "Use /pdf, /chart and /unknown."), skill("pdf", "See /report"), skill("chart")]
    app("connect", server.repo("acme/skills", *skills).url)
    with app.workspace() as workspace:
        assert missing_mentions(workspace, ["report", "pdf", "deleted"]) == {
            "report": ["chart"],
            "pdf": [],
            "deleted": [],
        }
        assert missing_mentions(workspace, []) == {}


def test_a_page_indexes_only_a_little_of_a_large_library(lite, server):
    skills = [skill(f"s{number:03}", "See /s000.") for number in range(150)]
    lite("connect", server.repo("acme/skills", *skills).url)
    with lite.workspace() as workspace:
        assert missing_mentions(workspace, ["s149"]) == {"s149": ["s000"]}
        assert mentions_of(workspace, ADMIN, "s148").uses == ["s000"]
        with workspace.db.read() as session:
            assert session.scalar(select(func.count()).select_from(SearchDocument)) == 51
