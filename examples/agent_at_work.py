"""Take an agent through a snapshot, a note, an outcome and a match. No model has a part in it.

Usage: python examples/agent_at_work.py

It starts skillpin in a temporary folder, and leaves nothing behind.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from skillpin.client import Client, Evaluator

SKILL = """\
---
name: front-desk
description: Answer a customer who asks about an invoice.
metadata:
  skill: service orientation
  level: "4"
---
Look the invoice up in the books, and say when it is due.
"""
BOOKS = {"invoice 4711": "3 March"}  # The system of record.
TICKETS = 20  # A level takes 20 outcomes, of which 80% pass.


def main() -> None:
    """Set a library up, let the agent work, and ask who is good at that work."""
    with TemporaryDirectory() as folder:
        library = Library(Path(folder))
        (library.folder / "front-desk").mkdir()
        (library.folder / "front-desk/SKILL.md").write_text(SKILL)
        library.run("create", "front-desk", "--from", "front-desk")
        library.run("agent", "create", "helpdesk")
        library.run("agent", "enable", "helpdesk", "front-desk")
        acme_token = library.run("token", "create", "--agent", "helpdesk", "--seat", "acme")["token"]
        globex_token = library.run("token", "create", "--agent", "helpdesk", "--seat", "globex")["token"]
        check_token = library.run("token", "create", "--check", "quality")["token"]
        print("Before any work, match finds", len(library.run("match", "service orientation=4")["workers"]))

        with library.served() as url:
            at_acme = Client(url, acme_token)
            evaluator = Evaluator(url, check_token, "quality")
            at_acme.write_note("invoice 4711", "It is due on 1 March.")
            for number in range(1, TICKETS + 1):
                key = f"ticket-{number}"
                answer, digest = work(at_acme, key, "invoice 4711")
                # 3. Someone other than the agent judges the work, and posts its outcome.
                passed = BOOKS["invoice 4711"] in answer
                evaluator.post_outcome(key, agent="helpdesk", skill="front-desk", digest=digest, passed=passed)
            print("Notes at acme:", [note.text for note in at_acme.read_notes().notes])
            print("Notes at globex:", [note.text for note in Client(url, globex_token).read_notes().notes])

        # 4. The outcomes have turned the skill's claim into a level that the agent holds.
        for worker in library.run("match", "service orientation=4")["workers"]:
            for held in worker["levels"]:
                counts = "{passed} of {total} passed".format_map(held["evidence"])
                print(f"The {worker['kind']} {worker['name']} holds {held['capacity']}={held['level']}: {counts}")


def work(client: Client, key: str, invoice: str) -> tuple[str, str]:
    """Answer one ticket, and return the answer with the digest of the skill that was followed."""
    # 1. A snapshot keeps the skills the same for the whole run.
    skills = client.snapshot(key)
    (skill,) = skills.skills
    # 2. The notes are those of the seat that the token names.
    found = client.read_notes(about=invoice)
    prompt = "\n".join([skills.listing(), skills.read_file(skill.path), found.prompt])
    if key == "ticket-1":
        print(f"A model would be given:\n\n{prompt}")

    # These lines stand in for the model. The system of record wins, so a note that disagrees is superseded.
    answer = f"It is due on {BOOKS[invoice]}."
    for note in found.notes:
        if note.text != answer:
            client.write_note(invoice, answer, supersedes=note.id)
    return answer, skill.digest


class Library:
    """An installation in a folder of its own. It takes none of your `SKILLPIN_*` settings."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._environment = {name: value for name, value in os.environ.items() if not name.startswith("SKILLPIN_")}
        self._environment["SKILLPIN_HOME"] = str(folder / "home")

    def run(self, *arguments: str) -> Any:
        """Run a command, and return its JSON."""
        with self._start(*arguments) as process:
            return self._answer(process)

    @contextmanager
    def served(self) -> Iterator[str]:
        """Run `skillpin serve` on a free port, and give its address."""
        with self._start("serve", "--port", "0") as process:
            try:
                yield self._answer(process)["url"]
            finally:
                process.terminate()

    def _start(self, *arguments: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [sys.executable, "-m", "skillpin", *arguments, "--json"],
            cwd=self.folder,
            env=self._environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )

    def _answer(self, process: subprocess.Popen[str]) -> Any:
        assert process.stdout
        answer = json.loads(process.stdout.readline())
        if "error" in answer:
            sys.exit(answer["error"]["message"])
        return answer


if __name__ == "__main__":
    main()
