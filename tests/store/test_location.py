import pytest

from lineage_assets.store.location import shown, store_url


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "models").mkdir()
    monkeypatch.chdir(tmp_path / "models")
    return tmp_path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("lines", "store"),
    [
        ("DAGSTER_HOME=/srv/dagster", "/srv/dagster/lineage.db"),
        ('export DAGSTER_HOME="/srv/my dagster"  # here\r\nOTHER=1', "/srv/my dagster/lineage.db"),
        ("LINEAGE_STORE=state/own.db\nDAGSTER_HOME=/srv/dagster", "{project}/state/own.db"),
        ("HOST=db\nLINEAGE_STORE=postgresql://me:secret@${HOST}/shop", "postgresql://me:***@db/shop"),
        ("LINEAGE_STORE=\nOTHER=1", "{project}/.lineage/lineage.db"),
    ],
)
def test_the_projects_env_file_names_the_store_as_it_does_for_dagster(project, lines, store, encoding):
    (project / ".env").write_bytes(lines.encode(encoding))
    assert shown(store_url()) == store.replace("{project}", str(project))


def test_the_environment_outranks_the_file(project, monkeypatch):
    (project / ".env").write_text("LINEAGE_STORE=own.db")
    monkeypatch.setenv("DAGSTER_HOME", "/srv/demo")
    assert shown(store_url()) == "/srv/demo/lineage.db"
