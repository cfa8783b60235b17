import pytest

from tests.sync.extraction.reader import Site


@pytest.fixture
def site(tmp_path, mock_claude, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("LINEAGE_CONFIG", raising=False)
    return Site(tmp_path, mock_claude)
