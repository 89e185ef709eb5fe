"""A short soak, in which every kind of fault strikes once."""

from contextlib import closing

from tests.soak.faults import ROUND
from tests.soak.gauges import rises
from tests.soak.run import Soak


def test_the_seven_properties_hold_and_the_checker_sees_planted_faults(tmp_path):
    with closing(Soak(tmp_path, seed=1)) as soak:
        assert soak.round(dict.fromkeys(ROUND, 1)) == {}
        assert soak.struck.keys() == ROUND.keys()
        assert soak.finish() == []
        overheard = {path.stem: path.read_text() for path in soak.evidence.folder.glob("*.txt")}
        assert "LPUSH" in overheard["redis"]
        assert "fetch" in overheard["arguments"]


def test_a_gauge_that_keeps_rising_is_reported_and_warming_up_is_not():
    def readings(gauge, *values):
        return [{("web", gauge): value} for value in values]

    assert rises(readings("memory, MB", 60, 95, 100, 101)) == []
    assert rises(readings("open files", 10, 20, 30, 40)) == ["web: open files rose from 20 to 40"]
    assert rises(readings("fullest cache, KB", 100, 900, 100)) == ["web: fullest cache, KB reached 900"]
