import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ["DO_NOT_TRACK"] = "1"
os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
os.environ["DBT_SEND_ANONYMOUS_USAGE_STATS"] = "false"
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
SERVER_SETTINGS = ("LINEAGE_EXPLORER", "LINEAGE_READ_TOKEN", "LINEAGE_WRITE_TOKEN", "LINEAGE_WEBHOOK_SECRET")
# A developer's own store or endpoint must never receive a test's data.
for name in list(os.environ):
    if name.startswith(("OPENLINEAGE", "LINEAGE_STORE", "DAGSTER_HOME", "ANTHROPIC_", *SERVER_SETTINGS)):
        del os.environ[name]
# A background job ignores SIGINT, and a Dagster run copies that to SIGTERM, which children would inherit.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(autouse=True)
def _no_load_context_is_left():
    """Dagster keeps, for the whole process, whether definitions were last loaded anew or for a run."""
    yield
    if module := sys.modules.get("dagster._core.definitions.definitions_load_context"):
        module.DefinitionsLoadContext.set(None)


@pytest.fixture(autouse=True)
def _no_endpoint_is_left():
    """OpenLineage's client copies OPENLINEAGE_URL into other variables, which monkeypatch does not undo."""
    before = set(os.environ)
    yield
    for name in os.environ.keys() - before:
        if name.startswith("OPENLINEAGE"):
            del os.environ[name]


@pytest.fixture(scope="session")
def shared_data():
    """Other projects' data, which is kept beside the checkout."""
    if not SHARED_DATA.is_dir():
        if os.environ.get("CI"):
            pytest.fail("../shared/data is missing, and CI must not skip the tests that need it")
        pytest.skip("needs other projects' data in ../shared/data")
    return SHARED_DATA


@pytest.fixture
def lineage(tmp_path):
    """Runs the real command in a scratch folder."""

    def run(*args, stdin=None, env=None, cwd=tmp_path):
        return subprocess.run(
            [sys.executable, "-m", "lineage_assets.cli", *map(str, args)],
            input=stdin,
            capture_output=True,
            text=True,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            check=False,
        )

    return run


@pytest.fixture(scope="session")
def postgres():
    """A real PostgreSQL server on loopback, for integration tests."""
    from tests.postgres import Postgres

    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def built_demo(tmp_path_factory):
    from tests.demo.built import build_once

    return build_once(tmp_path_factory)


@pytest.fixture(scope="session")
def _claude_server():
    from tests.claude.mock_api import MockClaude

    with MockClaude() as server:
        yield server


@pytest.fixture
def mock_claude(_claude_server, monkeypatch):
    """The Messages API on loopback. This process and its children are pointed at it."""
    _claude_server.reset()
    for name, value in _claude_server.env.items():
        monkeypatch.setenv(name, value)
    return _claude_server
