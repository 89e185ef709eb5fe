"""Run a check: apply the operator's own command to the pinned and the staged revision, and post the verdicts."""

import hashlib
import io
import json
import os
import signal
import subprocess
import tempfile
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from skillpin.client.connection import Connection
from skillpin.domain.common.units import format_size
from skillpin.domain.outlets.delivery import MALFORMED, read_skill
from skillpin.domain.review.eval_suite import SUITE_FOLDER
from skillpin.domain.sync.report import Fault
from skillpin.errors import Refusal
from skillpin.folders.writing import Content, replace_folder

_OUTPUT_TAIL_BYTES = 64 << 10
_MAX_SARIF_BYTES = 1 << 20


@dataclass(frozen=True)
class CheckResult:
    """The outcome of a check on one staged revision."""

    skill: str
    digest: str
    passed: bool | None
    """None if no verdict could be posted."""
    scores: dict[str, float]
    error: Fault | None = None


@dataclass(frozen=True)
class Runner:
    """Runs one check's command on the revisions that a server has waiting for it."""

    server: Connection
    check: str
    command: Sequence[str]
    environment: Mapping[str, str]
    timeout: int

    def run_waiting(self, again: bool) -> Iterator[CheckResult]:
        """Check each waiting revision and its pin. An error on one skill does not stop the others."""
        for skill, digest, base in self._waiting_revisions(again):
            try:
                staged = self._check_update(skill, digest, base)
                yield CheckResult(skill, digest, staged["passed"], staged["scores"])
            except Refusal as refusal:
                if refusal.code in ("command_unusable", "unreachable"):
                    raise
                yield CheckResult(skill, digest, None, {}, Fault.of(refusal))

    def _waiting_revisions(self, again: bool) -> Iterator[tuple[str, str, str | None]]:
        cursor = ""
        while cursor is not None:
            with self.server.reading():
                page = self.server.ask(self._path(f"work?{urlencode({'again': again, 'cursor': cursor})}"))
                work = [(item["skill"], item["digest"], item["base"]) for item in page["work"]]
                cursor = page["next_cursor"]
            yield from work

    def _check_update(self, skill: str, digest: str, base: str | None) -> Any:
        """Check the pin and then the staged revision, and return the verdict on the latter."""
        if not base:
            return self._check_revision(skill, digest, self._download(skill, digest), "staged")
        pinned_files = self._download(skill, base)
        scores = self._check_revision(skill, base, pinned_files, "pinned")["scores"]
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as top:
            # A copy of its own, since the command may have changed the folder that it ran on.
            pinned_folder = Path(top, skill)
            replace_folder(pinned_folder, pinned_files)
            about_pin = {"CHECK_PINNED_SCORES": json.dumps(scores), "CHECK_PINNED_FOLDER": str(pinned_folder)}
            about_pin["CHECK_PINNED_SUITE"] = _suite_in(pinned_folder)
            return self._check_revision(skill, digest, self._download(skill, digest), "staged", **about_pin)

    def _check_revision(self, skill: str, digest: str, files: list[Content], side: str, **about_pin: str) -> Any:
        variables = {"CHECK_SKILL": skill, "CHECK_DIGEST": digest, "CHECK_SIDE": side}
        variables |= {"CHECK_PINNED_SCORES": "{}", "CHECK_PINNED_FOLDER": "", "CHECK_PINNED_SUITE": ""} | about_pin
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as top:
            folder = Path(top, skill)
            sarif_file = Path(top, f"{skill}.sarif")
            replace_folder(folder, files)
            variables |= {"CHECK_SARIF": str(sarif_file), "CHECK_SUITE": _suite_in(folder)}
            verdict = self._run_command(folder, variables)
            if sarif_file.is_file():
                verdict |= _read_sarif(sarif_file)
        with self.server.reading():
            return self.server.ask(self._path("verdicts"), verdict | {"skill": skill, "digest": digest})

    def _download(self, skill: str, digest: str) -> list[Content]:
        """Download a revision's files, and refuse them unless they match the digest."""
        data = self.server.fetch(self._path(f"skills/{quote(skill, safe='')}/{quote(digest, safe='')}"))
        with self.server.reading():
            try:
                with zipfile.ZipFile(io.BytesIO(data)) as archive:
                    members = [
                        (one.filename, f"{one.external_attr >> 16:o}", archive.read(one)) for one in archive.filelist
                    ]
            except zipfile.BadZipFile as error:
                raise ValueError(error) from None
            files = [
                {"path": path, "mode": mode, "sha256": hashlib.sha256(content).hexdigest(), "size": len(content)}
                for path, mode, content in members
            ]
            origin = dict.fromkeys(("repository", "path", "commit"))
            read_skill({"name": skill, "digest": digest, "files": files, "origin": origin})
        return [Content(path, content, mode == "100755") for path, mode, content in members]

    def _run_command(self, folder: Path, variables: dict[str, str]) -> dict[str, Any]:
        with tempfile.TemporaryFile() as output:
            try:
                process = subprocess.Popen(
                    [*self.command, str(folder)],
                    env={**self.environment, **variables},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    start_new_session=True,
                )
            except OSError as error:
                message = f"{self.command[0]} cannot be run: {error.strerror}. Check the command after `--`."
                raise Refusal("command_unusable", message) from None
            try:
                code = process.wait(self.timeout)
            except subprocess.TimeoutExpired:
                return {"passed": False, "summary": f"The command was stopped after {self.timeout:,} seconds."}
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            size = output.seek(0, os.SEEK_END)
            output.seek(max(0, size - _OUTPUT_TAIL_BYTES))
            return {"passed": code == 0} | _parse_output(output.read())

    def _path(self, rest: str) -> str:
        return f"/checks/{quote(self.check, safe='', errors='replace')}/{rest}"


def _suite_in(folder: Path) -> str:
    """Return the path of a revision's eval suite, or an empty text if it has none."""
    suite = folder / SUITE_FOLDER
    return str(suite) if suite.is_dir() else ""


def _read_sarif(file: Path) -> dict[str, Any]:
    """Return what a command's SARIF adds to its verdict. A log that cannot be posted fails the check."""
    if file.stat().st_size > _MAX_SARIF_BYTES:
        return {"passed": False, "summary": f"The command's SARIF is over {format_size(_MAX_SARIF_BYTES)}."}
    try:
        return {"sarif": json.loads(file.read_bytes())}
    except MALFORMED:
        return {"passed": False, "summary": "What the command wrote to CHECK_SARIF is not JSON."}


def _parse_output(output: bytes) -> dict[str, Any]:
    """Read the last line of output: a JSON object with `scores`, `summary` and `url`, or else a summary."""
    last = output.decode(errors="replace").strip().rpartition("\n")[2]
    try:
        return {key: value for key, value in json.loads(last).items() if key in ("scores", "summary", "url")}
    except MALFORMED:
        return {"summary": last[:2000]}
