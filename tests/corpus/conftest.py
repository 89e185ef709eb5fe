import os
from pathlib import Path

CORPUS = Path(os.environ.get("SKILLPIN_TEST_CORPUS") or Path(__file__).parents[3] / "shared" / "corpus")

if not (CORPUS / "expected.json").exists():
    collect_ignore = ["test_corpus.py"]
