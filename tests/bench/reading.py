"""The decisions to make and the lines to read in real updates, without groups and folds and with them."""

import json
import lzma
import re
from collections import Counter, defaultdict

from skillpin.domain.review.edits.edit import adopted_folds
from skillpin.domain.review.edits.folds import count_lines
from tests.corpus.conftest import HISTORIES, build_into
from tests.review.edits.updates import Update
from tests.support.corpus import CORPUS, HAS_CORPUS
from tests.support.history import History
from tests.support.repos import Executable

_WEEK = 7 * 24 * 3600
_COLUMNS = (
    *("updates", "decisions", "changed lines", "grouped", "moved", "spacing", "adopted", "left"),
    *("new text", "removed text", "blank", "near misses"),
)


def lines_to_read(_server, folder):
    if not HAS_CORPUS:
        print("Lines to read: not measured, because the corpus is missing.")
        return
    print(f"{'Lines to read':<42}", *(f"{column:>13}" for column in _COLUMNS))
    histories = {}
    for name in HISTORIES:
        build_into(name, folder / name)
        histories[name] = replay(_weekly_queues(History(folder / name)))
    _show(histories, "The histories, week by week")
    _show({origin: replay(queues) for origin, queues in _real_updates().items()}, "The real updates")


def replay(queues):
    """Count what an owner reads who adopts every entry of each queue in turn."""
    tally = Counter()
    adopted_in = defaultdict(set)
    for queue in queues:
        groups = defaultdict(list)
        for update in queue:
            dangers = sorted(finding.rule for finding in update.findings if finding.severity == "danger")
            groups[update.edit.signature, *dangers].append(update)
        for first, *others in groups.values():
            folds = list(first.edit.folds)
            if not others or not any(update.findings for update in (first, *others)):
                signatures = [passage.signature for passage in first.edit.passages]
                elsewhere = {each: name for each in signatures for name in adopted_in[each] - {first.name}}
                folds += adopted_folds(first.edit.passages, elsewhere)
            tally["updates"] += 1 + len(others)
            tally["decisions"] += 1
            tally["changed lines"] += sum(update.changed_lines for update in (first, *others))
            tally["grouped"] += sum(update.changed_lines for update in others)
            tally["left"] += first.changed_lines - count_lines(folds)
            tally.update(_kinds_left(first, folds))
            for fold in folds:
                tally[fold.reason] += len(fold.numbers)
            for update in (first, *others):
                for passage in update.edit.passages:
                    adopted_in[passage.signature].add(update.name)
    return tally


def _kinds_left(update, folds):
    """Sort the lines that no fold covers. A near miss has the letters and digits of a line on the other side."""
    folded = {(fold.path, fold.side, number) for fold in folds for number in fold.numbers}
    every = {}
    shown = {}
    for sign, side in (("+", "new"), ("-", "old")):
        lines = [line for line in update.lines(sign) if line[2].strip()]
        every[sign] = Counter(_gist(text) for _, _, text in lines)
        shown[sign] = Counter(_gist(text) for path, number, text in lines if (path, side, number) not in folded)
    kinds = Counter()
    for own, other, kind in (("+", "-", "new text"), ("-", "+", "removed text")):
        spare = every[other] - (every[own] - shown[own])
        kinds["near misses"] += (shown[own] & spare).total()
        kinds[kind] = (shown[own] - spare).total()
    kinds["blank"] = update.changed_lines - count_lines(folds) - kinds.total()
    return kinds


def _gist(text):
    return re.sub(r"^\s*\d+[.)]\s|\W", "", text).lower() or text.strip()


def _weekly_queues(history):
    """Yield the updates that wait at the end of each week. Only SKILL.md counts: the other files are filler."""
    log = history.git("log", "--reverse", "--format=%H %ct", "main").decode().splitlines()
    last_commits = {int(time) // _WEEK: commit for commit, time in map(str.split, log)}
    pins = {}
    for commit in sorted(last_commits.values(), key=list(history.skills).index):
        upstream = {
            name: {file.path: history.read(file) for file in folder.content.files if file.path.lower() == "skill.md"}
            for name, folder in history.skills[commit].items()
            if folder.content
        }
        changed = [name for name in sorted(upstream) if name in pins and pins[name] != upstream[name]]
        yield [Update(pins[name], upstream[name], name, with_rules=True) for name in changed]
        pins |= upstream


def _real_updates():
    """Return each repository's queues. The updates are a sample without dates, so each waits alone."""
    queues = defaultdict(list)
    with lzma.open(CORPUS / "updates.jsonl.xz", "rt") as lines:
        next(lines)  # The licences.
        for record in map(json.loads, lines):
            before = _contents(record["before"])
            after = _contents(record["after"])
            repository, _, folder = record["origin"].partition(":")
            queues[repository].append([Update(before, after, folder.rpartition("/")[2], with_rules=True)])
    return queues


def _contents(files):
    return {path: Executable(file["text"]) if file["executable"] else file["text"] for path, file in files.items()}


def _show(tallies, title):
    for name, tally in (tallies | {title: sum(tallies.values(), Counter())}).items():
        fewer = 1 - tally["left"] / tally["changed lines"]
        print(f"  {name:<40}", *(f"{tally[column]:>13,}" for column in _COLUMNS), f"  {fewer:.1%} fewer")
