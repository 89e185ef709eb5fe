from tests.corpus.conftest import CORPUS

if not (CORPUS / "expected.json").exists():
    collect_ignore_glob = ["test_*.py"]
