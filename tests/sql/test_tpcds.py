"""Reads and edge sources, against the columns that PostgreSQL says each TPC-DS query refers to."""

import json

from lineage_assets import analyze_sql


def test_all_queries_refer_to_the_columns_that_postgresql_found(shared_data):
    queries, schema, used, star_only = (
        json.loads((shared_data / "tpcds" / f"{name}.json").read_text(encoding="utf-8"))
        for name in ("queries", "schema", "columns_used", "columns_star_only")
    )
    assert len(queries) == 99
    for name, sql in queries.items():
        result = analyze_sql(sql, schema=schema).to_dict()
        refs = [*result["reads"], *(edge["source"] for edge in result["edges"])]
        found = {f"{ref['dataset']}.{ref['column']}" for ref in refs if ref["column"]}
        assert found == set(used[name]) - set(star_only.get(name, ())), name
        assert result["gaps"] == [], name
