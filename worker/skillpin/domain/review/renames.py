"""Detect renames: find the new skill, if any, that is a gone one under another name."""

import heapq
import re
import zlib
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, TypeVar

from rapidfuzz.distance import Indel

from skillpin.domain.common.limits import Limits
from skillpin.domain.common.names import LONGEST_NAME
from skillpin.domain.common.words import stem, topic_words, words
from skillpin.domain.skill.discovery import manifest_among
from skillpin.domain.skill.frontmatter import stored_frontmatter
from skillpin.domain.skill.licences import is_licence
from skillpin.domain.skill.revision import File

K = TypeVar("K")
_SAMPLE_SIZE = 256
_MAX_CHARACTERS = 200_000
_MAX_TOPICS = 64
_MIN_SCORE = 0.5
# Stubs agree by chance.
_MIN_SHARED_PHRASES = 10
# A phrase that more skills than this have on one side is boilerplate. That also bounds the pairs to score.
_MAX_SKILLS_PER_PHRASE = 8
_MIN_TOPIC_OVERLAP = 0.2
_TIE_MARGIN = 0.02
_MIN_NAME_SIMILARITY = 0.6
_NO_CUTOFF = 1 << 32


@dataclass(frozen=True)
class Sketch:
    """A small summary of a revision, from which its similarity to another can be estimated."""

    name: str
    topics: frozenset[str]
    """The stems of the description's words."""
    body: int
    """A checksum of the instructions."""
    samples: tuple[tuple[int, ...], tuple[int, ...]]
    """The lowest hashes of its phrases and files, with its own name left in and blanked out.

    Blanking alone would not do: a name such as `review` is also a word that stays after the rename.
    """


class _Pair(NamedTuple):
    """A gone skill and a new one, by their positions, with the share of content that they have in common."""

    score: float
    likeness: float
    """How alike the two names are, from 0 to 1."""
    old: int
    new: int


def sketch(files: Sequence[File], read: Callable[[File], bytes]) -> Sketch:
    """Summarize a revision for `successors`."""
    manifest = manifest_among(file.path for file in files)
    manifest_data = next((read(file) for file in files if file.path == manifest), b"")
    frontmatter = stored_frontmatter(manifest_data, Limits())
    name = _only_words(frontmatter.fields.get("name", ""), LONGEST_NAME)
    description = _only_words(frontmatter.fields.get("description", ""), _MAX_CHARACTERS)
    body = _only_words(frontmatter.body, _MAX_CHARACTERS)
    others = [file.sha256 for file in files if file.path != manifest and file.size and not is_licence(file.path)]
    text = f"{description} {body}"
    topics = sorted({stem(word[:40]) for word in topic_words(_mask_name(description, name))})
    return Sketch(
        name,
        frozenset(topics[:_MAX_TOPICS]),
        zlib.crc32(_mask_name(body, name).encode()),
        (_sample(text, others), _sample(_mask_name(text, name), others)),
    )


def _only_words(value: object, max_length: int) -> str:
    return " ".join(words(str(value)[:max_length]))


def _mask_name(text: str, name: str) -> str:
    return re.sub(rf"\b{re.escape(name)}\b", "_", text) if name else text


def _sample(text: str, others: list[str]) -> tuple[int, ...]:
    """Return the lowest hashes of the text's three-word phrases and of the other files: a bottom-k MinHash."""
    text_words = text.split()
    phrases = map(" ".join, zip(text_words, text_words[1:], text_words[2:], strict=False))
    hashes = {zlib.crc32(feature.encode()) for feature in chain(phrases, others)}
    return tuple(heapq.nsmallest(_SAMPLE_SIZE, hashes))


def successors(gone: Mapping[K, Sketch], newcomers: Mapping[K, Sketch]) -> dict[K, K]:
    """Map gone skills to the new skills that replace them.

    The match is one to one, best matches first, and only where at least half of the content is shared.
    """
    old = list(gone.values())
    new = list(newcomers.values())
    scores: dict[tuple[int, int], float] = {}
    for form in (0, 1):
        old_samples = [one.samples[form] for one in old]
        new_samples = [one.samples[form] for one in new]
        for i, j, score in _overlaps(old_samples, new_samples, _boilerplate(old_samples) | _boilerplate(new_samples)):
            scores[i, j] = max(score, scores.get((i, j), 0))
    pairs = [
        _Pair(score, _name_similarity(old[i].name, new[j].name), i, j)
        for (i, j), score in scores.items()
        if not _differ_in_purpose(old[i], new[j])
    ]
    pairs.sort(key=lambda pair: (-pair.score, -pair.likeness, old[pair.old].name, new[pair.new].name))
    old_keys = list(gone)
    new_keys = list(newcomers)
    return {old_keys[pair.old]: new_keys[pair.new] for pair in _one_to_one(pairs)}


def lookalikes(gone: Mapping[K, Sketch], newcomers: Mapping[K, Sketch]) -> dict[K, list[K]]:
    """Map new skills to all the gone skills that they resemble, the closest first.

    Unlike `successors`, this errs towards a match: neither a tie nor any number of copies prevents one.
    """
    old = list(gone.values())
    new = list(newcomers.values())
    old_by_body = defaultdict(list)
    for i, one in enumerate(old):
        old_by_body[one.body].append(i)
    scores = {(i, j): 1.0 for j, one in enumerate(new) for i in old_by_body[one.body]}
    for form in (0, 1):
        old_samples = [one.samples[form] for one in old]
        for i, j, score in _overlaps(old_samples, [one.samples[form] for one in new], _boilerplate(old_samples)):
            scores[i, j] = max(score, scores.get((i, j), 0))
    old_keys = list(gone)
    new_keys = list(newcomers)
    found = defaultdict(list)
    for i, j in sorted(scores, key=lambda pair: -scores[pair]):
        found[new_keys[j]].append(old_keys[i])
    return dict(found)


def _overlaps(
    old: list[tuple[int, ...]], new: list[tuple[int, ...]], boilerplate: set[int]
) -> Iterator[tuple[int, int, float]]:
    """Yield the positions of each old and new sample that overlap enough, with their score.

    The score is Dice's coefficient, over the range of hashes that both samples cover.
    """
    old_features = [[feature for feature in sample if feature not in boilerplate] for sample in old]
    new_features = [[feature for feature in sample if feature not in boilerplate] for sample in new]
    new_by_feature = defaultdict(list)
    for j, features in enumerate(new_features):
        for feature in features:
            new_by_feature[feature].append(j)
    for i, features in enumerate(old_features):
        shared_counts = Counter(chain.from_iterable(new_by_feature.get(feature, ()) for feature in features))
        for j, shared in shared_counts.items():
            if shared < _MIN_SHARED_PHRASES:
                continue
            cutoff = min(_cutoff(old[i]), _cutoff(new[j]))
            compared = bisect_right(features, cutoff) + bisect_right(new_features[j], cutoff)
            score = 2 * shared / compared
            if score >= _MIN_SCORE:
                yield i, j, score


def _cutoff(sample: tuple[int, ...]) -> int:
    """Return the hash up to which a sample is complete."""
    return sample[-1] if len(sample) == _SAMPLE_SIZE else _NO_CUTOFF


def _boilerplate(samples: Iterable[tuple[int, ...]]) -> set[int]:
    return {
        feature
        for feature, holders in Counter(chain.from_iterable(samples)).items()
        if holders > _MAX_SKILLS_PER_PHRASE
    }


def _differ_in_purpose(old: Sketch, new: Sketch) -> bool:
    """Tell whether two skills only share a template: most of their text, yet neither name nor subject."""
    if old.body == new.body or not old.topics or not new.topics or _name_similarity(old.name, new.name):
        return False
    return len(old.topics & new.topics) < _MIN_TOPIC_OVERLAP * min(len(old.topics), len(new.topics))


def _name_similarity(old: str, new: str) -> float:
    return Indel.normalized_similarity(old, new, score_cutoff=_MIN_NAME_SIMILARITY) if old and new else 0


def _one_to_one(pairs: list[_Pair]) -> Iterator[_Pair]:
    """Yield the best pair for each skill. Names decide a tie, and if they cannot, the skill is paired with none."""
    by_old = defaultdict(list)
    by_new = defaultdict(list)
    for pair in pairs:
        by_old[pair.old].append(pair)
        by_new[pair.new].append(pair)
    old_settled: set[int] = set()
    new_settled: set[int] = set()

    def is_open(pair: _Pair) -> bool:
        return pair.old not in old_settled and pair.new not in new_settled

    for pair in filter(is_open, pairs):
        rivals = [
            rival
            for rival in (*by_old[pair.old], *by_new[pair.new])
            if rival != pair and is_open(rival) and rival.score >= pair.score - _TIE_MARGIN
        ]
        if any(rival.likeness > pair.likeness for rival in rivals):
            continue
        ties = [rival for rival in rivals if rival.likeness == pair.likeness]
        if not ties:
            yield pair
        for settled in (pair, *ties):
            old_settled.add(settled.old)
            new_settled.add(settled.new)
