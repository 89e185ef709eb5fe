"""Adding to a notice what each update can newly do. It happens at delivery, so that no sync waits for it."""

from skillpin.domain.common.notices import Data, Event
from skillpin.services.core.workspace import Workspace
from skillpin.services.review.analysis.results import headlines_of
from skillpin.services.review.analysis.rows import Subject


def with_summaries(workspace: Workspace, event: Event, data: Data) -> Data:
    """Return a notice's data with a `summary` for each skill or proposal that it announces."""
    if event not in (Event.REVIEW, Event.SUMMARY, Event.PROPOSAL):
        return data
    changes = [data] if event == Event.PROPOSAL else data["skills"]
    subjects = [Subject(each["base"] or "", each["digest"], each["skill"]) for each in changes if each["digest"]]
    headlines = headlines_of(workspace, subjects)
    summarised = [{**each, "summary": headlines.get((each["base"] or "", each["digest"]), [])} for each in changes]
    return summarised[0] if event == Event.PROPOSAL else {**data, "skills": summarised}
