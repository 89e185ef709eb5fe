import pytest

from tests.support.crank import Crank


@pytest.fixture
def crank(app):
    with app.workspace() as workspace:
        yield Crank(workspace)
