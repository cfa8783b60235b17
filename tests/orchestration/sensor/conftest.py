import os
import shutil

import pytest
from dagster import DagsterInstance

from tests.delivery.fixtures import receiver, unconfigured  # noqa: F401
from tests.delivery.rules import assert_valid, assert_whole_runs


@pytest.fixture(scope="session")
def _empty_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (home / "dagster.yaml").write_text(
        "telemetry: {enabled: false}\ncode_servers: {local_startup_timeout: 600}\n"
    )
    with DagsterInstance.from_config(str(home)):
        return home


@pytest.fixture
def instance(_empty_home, tmp_path, unconfigured):  # noqa: F811
    """Dagster on its default SQLite storage, with the store in its default place."""
    os.environ["DAGSTER_HOME"] = str(shutil.copytree(_empty_home, tmp_path / "home"))
    with DagsterInstance.get() as opened:
        yield opened


@pytest.fixture
def checked(receiver, shared_data):  # noqa: F811
    """A receiver whose events must all be valid, and form whole runs, by the end of the test."""
    yield receiver
    for event in receiver.events:
        assert_valid(event)
    assert_whole_runs(receiver.events)
