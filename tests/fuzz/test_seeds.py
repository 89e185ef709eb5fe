"""The fuzz targets hold on their seeds. This needs no atheris."""

from importlib import import_module

import pytest

from tests.fuzz.targets import NAMES


@pytest.mark.parametrize("name", NAMES)
def test_a_target_holds_on_its_seeds(name):
    target = import_module(f"tests.fuzz.targets.{name}")
    assert target.SEEDS
    assert target.WORDS
    for seed in target.SEEDS:
        target.check(seed)
