import os

import pytest

from tests.connectors.superset.server import Superset, running

pytest.register_assert_rewrite(
    "tests.connectors.superset.live_reading", "tests.connectors.superset.live_writing"
)


@pytest.fixture(scope="session")
def superset(request, tmp_path_factory):
    """Only test_real_superset.py asks for it, so one worker starts it, once.

    To use one that `running` has started already, set TEST_SUPERSET to its URL, a space and its warehouse's.
    """
    if given := os.environ.get("TEST_SUPERSET"):
        yield Superset(*given.split())
        return
    with running(request.getfixturevalue("postgres"), tmp_path_factory.mktemp("superset")) as server:
        yield server
