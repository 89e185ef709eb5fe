"""Fetch the files of many skills in one request, ahead of a pull that writes them one by one."""

from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import dropwhile

from skillpin.domain.common.batching import in_batches_by_size
from skillpin.domain.outlets.bundle import Bundle
from skillpin.domain.outlets.delivery import ServedSet, ServedSkill, Supplier, WantedFiles
from skillpin.domain.skill.revision import File
from skillpin.errors import Refusal

# A request may have 2 MiB by default, and each file takes about 70 bytes of it.
_LEAST_COUNTED_SIZE = 1024


class ReadAhead:
    """Gives a skill's files from a bundle that holds the next skills' too. What a bundle lacks is fetched alone.

    While the skills of one bundle are written, the next bundle is on its way.
    """

    def __init__(self, supplier: Supplier, served: ServedSet) -> None:
        self._supplier = supplier
        self._served = served
        self._expected: dict[str, tuple[ServedSkill, Sequence[File]]] = {}
        self._bundle: Bundle = {}
        self._fetcher = ThreadPoolExecutor(1)
        self._underway: dict[str, Future[Bundle]] = {}

    def close(self) -> None:
        """Wait for a request that is still under way."""
        self._fetcher.shutdown()

    def expect(self, skill: ServedSkill, files: Sequence[File]) -> None:
        """Note files that will likely be asked for, after those of the skills that were noted before."""
        if files:
            self._expected[skill.name] = (skill, files)

    def contents(self, skill: ServedSkill, hashes: Collection[str]) -> Mapping[str, bytes]:
        """Return the contents of those files of `skill` that have these SHA-256 hashes, keyed by hash."""
        if hashes and (skill.name in self._expected or skill.name in self._underway):
            self._move_on_to(skill.name)
        at_hand = self._bundle.get(skill.name, {})
        if hashes and at_hand.keys() >= set(hashes):
            return at_hand
        return self._supplier.contents(self._served, skill, hashes)

    def _move_on_to(self, name: str) -> None:
        """Get the bundle that holds a skill, and ask for the one after it."""
        try:
            if name in self._underway:
                self._bundle = self._underway[name].result()
            else:
                self._expected = dict(dropwhile(lambda item: item[0] != name, self._expected.items()))
                self._bundle = self._fetch(self._take_batch())
        except Refusal:
            # An earlier release has no such route. Any other trouble comes again for the skill alone.
            self._expected.clear()
        wanted = self._take_batch()
        self._underway = {}
        if wanted:
            self._underway = dict.fromkeys((each.skill for each in wanted), self._fetcher.submit(self._fetch, wanted))

    def _take_batch(self) -> list[WantedFiles]:
        """Take the first batch out of the expected skills."""
        names = next(in_batches_by_size(self._expected, self._size_of), [])
        batch = [self._expected.pop(name) for name in names]
        return [WantedFiles(skill.name, skill.digest, [file.sha256 for file in files]) for skill, files in batch]

    def _fetch(self, wanted: Sequence[WantedFiles]) -> Bundle:
        return self._supplier.bundle(self._served, wanted) if len(wanted) > 1 else {}

    def _size_of(self, name: str) -> int:
        _, files = self._expected[name]
        return sum(max(file.size, _LEAST_COUNTED_SIZE) for file in files)
