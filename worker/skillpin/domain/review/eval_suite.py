"""A skill's own eval suite, which is whatever lies in its folder `evals/`."""

from collections import Counter
from collections.abc import Iterable

from skillpin.domain.common.units import counted
from skillpin.domain.review.diff import FileDiff

SUITE_FOLDER = "evals"


def suite_note(files: Iterable[FileDiff]) -> str | None:
    """Say what an update does to the skill's suite, or return None if it leaves that alone."""
    changes: Counter[str] = Counter(
        "modified" if file.change == "mode" else file.change
        for file in files
        if file.path.startswith(f"{SUITE_FOLDER}/")
    )
    if not changes:
        return None
    kinds = [kind for kind in ("removed", "modified", "added") if changes[kind]]
    listed = ", ".join(f"{counted(changes[kind], 'file')} {kind}" for kind in kinds)
    return f"Its eval suite in {SUITE_FOLDER}/ changed: {listed}. See that the tests are no weaker."
