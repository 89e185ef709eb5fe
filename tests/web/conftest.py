import pytest

from tests.web.access.furnishing import furnished_world


@pytest.fixture(scope="session")
def furnished(tmp_path_factory):
    with furnished_world(tmp_path_factory.mktemp("world")) as world:
        yield world


@pytest.fixture
def world(furnished):
    furnished.restore()
    return furnished
