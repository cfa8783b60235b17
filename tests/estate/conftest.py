import pytest

from tests.estate.estate import Estate


@pytest.fixture(scope="module")
def estate(postgres, tmp_path_factory):
    """Takes a minute or two to build, so the tests that use it share one file, and changes come last."""
    return Estate(postgres, tmp_path_factory.mktemp("estate"))
