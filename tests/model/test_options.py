import pytest

from lineage_assets.model.options import SourceOptions


@pytest.mark.parametrize(
    ("keys", "path"),
    [
        ({"database": "dw", "dialect": "T-SQL"}, ("dw", "dbo")),
        ({"database": "dw", "schema": "etl", "dialect": "tsql"}, ("dw", "etl")),
        ({"database": "dw", "dialect": "mysql"}, ("dw",)),
        ({"dialect": "postgres"}, ()),
    ],
)
def test_a_database_alone_is_not_taken_for_a_schema(keys, path):
    assert SourceOptions.model_validate(keys).search_path == path
