import pytest

from tests.sync.current.shop import open_shop


@pytest.fixture
def shop(tmp_path):
    with open_shop(tmp_path) as opened:
        yield opened
