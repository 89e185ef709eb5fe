import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.history import History
from tests.support.repos import GIT_ENV

CORPUS = Path(os.environ.get("SKILLPIN_TEST_CORPUS") or Path(__file__).parents[3] / "shared" / "corpus")
HISTORIES = ["obra", "mattpocock", "getsentry"]

if not (CORPUS / "expected.json").exists():
    collect_ignore = ["test_corpus.py", "test_findings.py", "test_renames.py"]


def build_into(name, path):
    subprocess.run([sys.executable, CORPUS.parent / "tools/build_repo.py", name, path], env=GIT_ENV, check=True)


@pytest.fixture(scope="session")
def histories(tmp_path_factory):
    folder = tmp_path_factory.mktemp("histories")
    for name in HISTORIES:
        build_into(name, folder / name)
    return {name: History(folder / name) for name in HISTORIES}
