"""`skillpin login`, approved in a browser that is not signed in yet."""

import re
from contextlib import closing

from tests.support.app import App
from tests.support.web import PASSWORD


def test_a_terminal_is_logged_in_from_the_link_that_it_prints(site, tmp_path):
    site.user("ada").go("/device").inspect()
    with closing(App(tmp_path / "laptop")) as laptop:
        laptop.env["XDG_DATA_HOME"] = str(tmp_path / "data")
        waiting = laptop.spawn("login", site.service.url, "--json")
        code, link = re.search(r"code is (\S+)\. .* (http\S+)", waiting.stderr.readline()).groups()

        tab = site.new_tab().go(link).fill("Name", "ada").fill("Password", PASSWORD).press("Enter")
        tab.sees(code, "asks to act as ada").inspect()
        tab.click("Approve").sees("is logged in as you", "READ AND WRITE").inspect()

        assert laptop.result(waiting)["user"] == "ada"
        assert laptop("updates", "--server", site.service.url)["updates"] == []
