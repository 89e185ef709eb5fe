from contextlib import closing

import pytest

from tests.support.crank import Crank
from tests.support.web import Web


@pytest.fixture
def site(lite):
    """The API and the pages of `lite`."""
    with closing(Web(lite)) as web:
        yield web


@pytest.fixture
def admin(site):
    return site.user("ada", "admin")


@pytest.fixture
def finish(site, admin):
    """Runs the queued jobs, and returns what the form's script would be given for the job of this page."""

    def finish(job_page, live=False):
        assert job_page.url.path.startswith("/jobs/")
        Crank(site.workspace).drain()
        return admin.send("GET", job_page.url.path, headers={"X-Live": "1"} if live else {})

    return finish
