"""An installation of skillpin, driven through its command line."""

import io
import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from unittest import mock

from sqlalchemy import select

from skillpin.cli.main import run
from skillpin.services.core.workspace import Workspace
from skillpin.settings import load_settings
from skillpin_models import Base
from tests.support.waiting import PATIENCE

COMMAND = [sys.executable, "-m", "skillpin"]
_NOT_INHERITED = ("SKILLPIN_", "FORCE_COLOR", "NO_COLOR", "TTY_", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")


@dataclass
class Output:
    code: int
    out: str
    err: str


def outcomes(report):
    """Outcome by name; by path where the name is unknown."""
    return {entry["name"] or entry["path"]: entry["outcome"] for entry in report["entries"]}


def by_path(report):
    return {entry["path"]: entry for entry in report["entries"]}


def codes(entry):
    return [problem["code"] for problem in entry["problems"]]


def tree_of(folder):
    """Content and executable bit by path, less the export's own ledger."""
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != ".skillpin-export"]
    return {str(path.relative_to(folder)): (path.read_bytes(), bool(path.stat().st_mode & 0o100)) for path in files}


class App:
    def __init__(self, home, database_url=None):
        self.home = home
        self.env = {"SKILLPIN_HOME": str(home)}
        if database_url:
            self.env["SKILLPIN_DATABASE_URL"] = database_url
        self._processes = []

    @property
    def environment(self):
        return {k: v for k, v in os.environ.items() if not k.upper().startswith(_NOT_INHERITED)} | self.env

    def text(self, *args, stdin=""):
        out, err = io.StringIO(), io.StringIO()
        with (
            mock.patch.dict(os.environ, self.environment, clear=True),
            mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()))),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            code = run([str(arg) for arg in args])
        assert "fault in skillpin" not in out.getvalue() + err.getvalue(), out.getvalue() + err.getvalue()
        return Output(code, out.getvalue(), err.getvalue())

    def __call__(self, *args, code=0, stdin=""):
        output = self.text(*args, "--json", stdin=stdin)
        assert output.code == code, output
        return json.loads(output.out)

    def refused(self, *args, code=1):
        return self(*args, code=code)["error"]

    def spawn(self, *args, command=COMMAND, **options):
        """The command as a process of its own."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": self.environment} | options
        process = subprocess.Popen(
            [*command, *map(str, args)], stdin=subprocess.DEVNULL, text=True, start_new_session=True, **options
        )
        return self.end_at_close(process)

    def end_at_close(self, process):
        self._processes.append(process)
        return process

    @staticmethod
    def result(process):
        out, err = process.communicate(timeout=PATIENCE)
        assert out, err
        return json.loads(out)

    def close(self):
        for process in self._processes:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, 9)
            process.wait()
            for pipe in (process.stdout, process.stderr):
                if pipe:
                    pipe.close()

    @contextmanager
    def workspace(self):
        with closing(Workspace.open(load_settings(self.environment))) as workspace:
            yield workspace

    def dump(self, *without):
        """Every row, less what is worked out from revisions by whoever first needs it."""
        return self.every_row("summaries", "inventories", "analysis_claims", *without)

    def every_row(self, *without):
        """Every row of every table."""
        with self.workspace() as workspace, workspace.db.read() as session:
            return {
                name: session.execute(select(table).order_by(*table.primary_key)).all()
                for name, table in Base.metadata.tables.items()
                if name not in without
            }

    def sync(self, *args, code=0):
        (report,) = self("sync", *args, code=code)["reports"]
        return report

    def skills(self):
        return {skill["name"]: skill for skill in self("skills")["skills"]}

    def states(self):
        return {name: skill["state"] for name, skill in self.skills().items()}

    def pins(self):
        return {name: skill["digest"] for name, skill in self.skills().items()}

    def pending(self):
        return {update["skill"]: update["digest"] for update in self("updates")["updates"]}

    def source(self):
        (source,) = self("sources")["sources"]
        return source

    def adopt_all(self):
        return self("adopt", "--from", "-", "--acknowledge", stdin=json.dumps(self("updates")))["skills"]

    def jobs(self, *flags):
        """Oldest first."""
        return self("jobs", *flags)["jobs"][::-1]

    def queue(self, *args):
        (job,) = self(*args, "--queue")["jobs"]
        return job["id"]

    def job(self, job_id):
        return self("jobs", "show", job_id)["jobs"][0]

    def update_states(self, name):
        return [update["state"] for update in self("history", name)["updates"]]
