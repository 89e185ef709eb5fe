import subprocess
import sys

import pytest

from tests.support.corpus import CORPUS, HAS_CORPUS
from tests.support.history import History
from tests.support.repos import GIT_ENV

HISTORIES = ["obra", "mattpocock", "getsentry"]

if not HAS_CORPUS:
    collect_ignore = ["test_corpus.py", "test_findings.py", "test_renames.py"]


def build_into(name, path):
    subprocess.run([sys.executable, CORPUS.parent / "tools/build_repo.py", name, path], env=GIT_ENV, check=True)


@pytest.fixture(scope="session")
def histories(tmp_path_factory):
    folder = tmp_path_factory.mktemp("histories")
    for name in HISTORIES:
        build_into(name, folder / name)
    return {name: History(folder / name) for name in HISTORIES}
