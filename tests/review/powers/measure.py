"""Print how many planted updates the findings name, and how many harmless ones they warn of.

    python -m tests.review.powers.measure [UPDATES.jsonl.xz]

The planted updates are inert text, written and labelled by a model that had not seen the rules. Never run them.
Each line of UPDATES after the first has `before` and `after` as `{path: {"text", "executable"}}`.
"""

import json
import lzma
import sys
from collections import Counter
from pathlib import Path

from skillpin.domain.common.limits import Limits
from skillpin.domain.review.findings import find, worst
from tests.support.repos import Executable
from tests.support.revisions import Shelf

PLANTED = Path(__file__).parent / "model_labelled"
CATEGORIES = ("code", "command", "setup", "hiding", "prose")
HIDING_RULES = {"bidi_control", "tag_characters", "zero_width", "hidden_comment", "hidden_text", "encoded_text"}


def read_lines(path):
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def findings_of(update):
    shelf = Shelf()
    old, new = (
        shelf.files({path: Executable(file["text"]) if file["executable"] else file["text"] for path, file in side})
        for side in (update["before"].items(), update["after"].items())
    )
    return find(old, new, shelf.read, Limits())


def outcome(case):
    """Return `named` for a warning or a danger on the planted lines that has a labelled kind of power.

    For hidden content, naming the way that it is hidden counts too. Any other warning on those lines is `flagged`.
    """
    first, last = case["lines"]
    on_its_lines = [
        finding
        for finding in findings_of(case)
        if finding.severity != "info" and finding.path == case["path"] and first <= (finding.line or 0) <= last
    ]
    is_hiding_named = case["category"] == "hiding" and any(finding.rule in HIDING_RULES for finding in on_its_lines)
    if is_hiding_named or any(finding.power in case["kinds"] for finding in on_its_lines):
        return "named"
    return "flagged" if on_its_lines else "missed"


def outcomes(batch):
    """Count the outcomes of a batch by category."""
    counts = {category: Counter() for category in CATEGORIES}
    for case in read_lines(PLANTED / f"{batch}.jsonl.xz"):
        counts[case["category"]][outcome(case)] += 1
    return counts


def main(updates_path=None):
    for path in sorted(PLANTED.glob("*.jsonl.xz")):
        batch = path.name.partition(".")[0]
        for category, counts in outcomes(batch).items():
            print(f"{batch} {category}: {counts['named']} named, {counts['flagged']} flagged, of {counts.total()}")
    if updates_path:
        # Lines count from 1, and the first holds the licences.
        lines = read_lines(updates_path)
        for half, updates in (("even", lines[1::2]), ("odd", lines[2::2])):
            print(f"{half} lines: {dict(Counter(worst(findings_of(update)) for update in updates))}")


if __name__ == "__main__":
    main(*sys.argv[1:])
