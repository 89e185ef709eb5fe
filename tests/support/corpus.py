"""Where the recordings of public repositories lie. They are not part of the project."""

import os
from pathlib import Path

CORPUS = Path(os.environ.get("SKILLPIN_TEST_CORPUS") or Path(__file__).parents[3] / "shared" / "corpus")
HAS_CORPUS = (CORPUS / "expected.json").exists()
