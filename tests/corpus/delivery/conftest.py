from tests.support.corpus import HAS_CORPUS

if not HAS_CORPUS:
    collect_ignore_glob = ["test_*.py"]
