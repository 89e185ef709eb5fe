"""Which new skill, if any, is a gone one under another name."""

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
_SAMPLE = 256
_MOST_CHARACTERS = 200_000
_MOST_TOPICS = 64
_LEAST_SCORE = 0.5
# Stubs agree by chance.
_LEAST_SHARED = 10
# A phrase that more skills than this have on one side is boilerplate. That also bounds the pairs to score.
_MOST_HOLDERS = 8
_LEAST_TOPIC_OVERLAP = 0.2
_TIE = 0.02
_LEAST_NAME_LIKENESS = 0.6
_NO_CUT = 1 << 32


@dataclass(frozen=True)
class Sketch:
    name: str
    topics: frozenset[str]
    """What the description is about."""
    body: int
    """A checksum of the instructions."""
    samples: tuple[tuple[int, ...], tuple[int, ...]]
    """The lowest hashes of its phrases and files, with its own name left in and blanked out.

    Blanking alone would not do: a name such as `review` is also a word that stays after the rename.
    """


class _Pair(NamedTuple):
    score: float
    likeness: float
    """Of the names."""
    old: int
    new: int


def sketch(files: Sequence[File], read: Callable[[File], bytes]) -> Sketch:
    manifest = manifest_among(file.path for file in files)
    frontmatter = stored_frontmatter(next((read(file) for file in files if file.path == manifest), b""), Limits())
    name = " ".join(words(str(frontmatter.fields.get("name", ""))[:LONGEST_NAME]))
    description, body = (
        " ".join(words(str(text)[:_MOST_CHARACTERS]))
        for text in (frontmatter.fields.get("description", ""), frontmatter.body)
    )
    others = [file.sha256 for file in files if file.path != manifest and file.size and not is_licence(file.path)]
    text = f"{description} {body}"
    topics = sorted({stem(word[:40]) for word in topic_words(_blanked(description, name))})
    return Sketch(
        name,
        frozenset(topics[:_MOST_TOPICS]),
        zlib.crc32(_blanked(body, name).encode()),
        (_sample(text, others), _sample(_blanked(text, name), others)),
    )


def _blanked(text: str, name: str) -> str:
    return re.sub(rf"\b{re.escape(name)}\b", "_", text) if name else text


def _sample(text: str, others: list[str]) -> tuple[int, ...]:
    said = text.split()
    phrases = map(" ".join, zip(said, said[1:], said[2:], strict=False))
    return tuple(heapq.nsmallest(_SAMPLE, {zlib.crc32(feature.encode()) for feature in chain(phrases, others)}))


def successors(gone: Mapping[K, Sketch], newcomers: Mapping[K, Sketch]) -> dict[K, K]:
    """One to one, best matches first, and only where at least half of the content is shared."""
    old, new = list(gone.values()), list(newcomers.values())
    scores: dict[tuple[int, int], float] = {}
    for form in (0, 1):
        for i, j, score in _overlaps([one.samples[form] for one in old], [one.samples[form] for one in new]):
            scores[i, j] = max(score, scores.get((i, j), 0))
    pairs = [
        _Pair(score, _likeness(old[i].name, new[j].name), i, j)
        for (i, j), score in scores.items()
        if not _differ_in_purpose(old[i], new[j])
    ]
    pairs.sort(key=lambda pair: (-pair.score, -pair.likeness, old[pair.old].name, new[pair.new].name))
    old_keys, new_keys = list(gone), list(newcomers)
    return {old_keys[pair.old]: new_keys[pair.new] for pair in _one_to_one(pairs)}


def _overlaps(old: list[tuple[int, ...]], new: list[tuple[int, ...]]) -> Iterator[tuple[int, int, float]]:
    """Dice's coefficient, over the range of hashes that both samples cover."""
    common = _boilerplate(old) | _boilerplate(new)
    old_cuts, new_cuts = ([one[-1] if len(one) == _SAMPLE else _NO_CUT for one in side] for side in (old, new))
    olds, news = ([[feature for feature in one if feature not in common] for one in side] for side in (old, new))
    holders = defaultdict(list)
    for j, features in enumerate(news):
        for feature in features:
            holders[feature].append(j)
    for i, features in enumerate(olds):
        for j, shared in Counter(chain.from_iterable(holders.get(feature, ()) for feature in features)).items():
            if shared >= _LEAST_SHARED:
                cut = min(old_cuts[i], new_cuts[j])
                if (score := 2 * shared / (bisect_right(features, cut) + bisect_right(news[j], cut))) >= _LEAST_SCORE:
                    yield i, j, score


def _boilerplate(samples: Iterable[tuple[int, ...]]) -> set[int]:
    return {feature for feature, holders in Counter(chain.from_iterable(samples)).items() if holders > _MOST_HOLDERS}


def _differ_in_purpose(old: Sketch, new: Sketch) -> bool:
    """Two skills from one template share most of their text, yet neither name nor subject."""
    if old.body == new.body or not old.topics or not new.topics or _likeness(old.name, new.name):
        return False
    return len(old.topics & new.topics) < _LEAST_TOPIC_OVERLAP * min(len(old.topics), len(new.topics))


def _likeness(old: str, new: str) -> float:
    return Indel.normalized_similarity(old, new, score_cutoff=_LEAST_NAME_LIKENESS) if old and new else 0


def _one_to_one(pairs: list[_Pair]) -> Iterator[_Pair]:
    """Among pairs that tie for a skill the names decide. If they cannot, the skill is offered to none."""
    by_old, by_new = defaultdict(list), defaultdict(list)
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
            if rival != pair and is_open(rival) and rival.score >= pair.score - _TIE
        ]
        if any(rival.likeness > pair.likeness for rival in rivals):
            continue
        ties = [rival for rival in rivals if rival.likeness == pair.likeness]
        if not ties:
            yield pair
        for settled in (pair, *ties):
            old_settled.add(settled.old)
            new_settled.add(settled.new)
