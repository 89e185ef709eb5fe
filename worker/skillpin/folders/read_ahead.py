"""Fetch the files of many skills in one request, ahead of a pull that writes them one by one."""

from collections.abc import Collection, Mapping, Sequence
from itertools import dropwhile

from skillpin.domain.common.batching import in_batches_by_size
from skillpin.domain.outlets.bundle import Bundle
from skillpin.domain.outlets.delivery import ServedSet, ServedSkill, Supplier, WantedFiles
from skillpin.domain.skill.revision import File
from skillpin.errors import Refusal

# A request may have 2 MiB by default, and each file takes about 70 bytes of it.
_LEAST_COUNTED_SIZE = 1024


class ReadAhead:
    """Gives a skill's files from a bundle that holds the next skills' too. What a bundle lacks is fetched alone."""

    def __init__(self, supplier: Supplier, served: ServedSet) -> None:
        self._supplier = supplier
        self._served = served
        self._expected: dict[str, tuple[ServedSkill, Sequence[File]]] = {}
        self._bundle: Bundle = {}

    def expect(self, skill: ServedSkill, files: Sequence[File]) -> None:
        """Note files that will likely be asked for, after those of the skills that were noted before."""
        if files:
            self._expected[skill.name] = (skill, files)

    def contents(self, skill: ServedSkill, hashes: Collection[str]) -> Mapping[str, bytes]:
        """Return the contents of those files of `skill` that have these SHA-256 hashes, keyed by hash."""
        if hashes and skill.name in self._expected:
            self._bundle = self._fetch_from(skill.name)
        at_hand = self._bundle.get(skill.name, {})
        if hashes and at_hand.keys() >= set(hashes):
            return at_hand
        return self._supplier.contents(self._served, skill, hashes)

    def _fetch_from(self, first: str) -> Bundle:
        """Fetch one batch of the expected skills, beginning with `first`."""
        coming = dropwhile(lambda name: name != first, self._expected)
        names = next(in_batches_by_size(coming, self._size_of))
        batch = [self._expected.pop(name) for name in names]
        if len(batch) == 1:
            return {}
        wanted = [WantedFiles(skill.name, skill.digest, [file.sha256 for file in files]) for skill, files in batch]
        try:
            return self._supplier.bundle(self._served, wanted)
        except Refusal:
            # An earlier release has no such route. Any other trouble comes again for the skill alone.
            self._expected.clear()
            return {}

    def _size_of(self, name: str) -> int:
        _, files = self._expected[name]
        return sum(max(file.size, _LEAST_COUNTED_SIZE) for file in files)
