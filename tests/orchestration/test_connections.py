import pytest

from lineage_assets.orchestration.connections import Address


@pytest.mark.parametrize("folder", ["it's here", "données", "50% (old)"])
def test_a_duckdb_file_is_named_by_its_path_as_it_is(folder):
    assert Address(f"/srv/{folder}/shop.duckdb").namespace == f"duckdb:///srv/{folder}/shop.duckdb"
