import json

import pytest

from lineage_assets import analyze_sql


@pytest.mark.parametrize(
    ("sql", "column", "source"),
    [
        ("CREATE VIEW v AS SELECT a AS total_{{ year }}, b FROM t", "total_{{ year }}", "a"),
        ('CREATE VIEW v AS SELECT a AS "Total {EUR}", b FROM t', "Total {EUR}", "a"),
        ("CREATE VIEW v ({{x}}, b) AS SELECT a, b FROM t", "{{x}}", "a"),
        ("INSERT INTO u (c_${n}, b) SELECT a, b FROM t", "c_${n}", "a"),
        ("WITH c AS (SELECT a AS n_{{x}}, b FROM t) SELECT * FROM c", "n_{{x}}", "a"),
        ('CREATE VIEW v AS SELECT t."{{x}}" AS c, b FROM t', "c", "{{x}}"),
    ],
)
def test_a_template_in_a_columns_name_keeps_its_text_and_is_a_gap(sql, column, source):
    lineage = analyze_sql(sql, dialect="duckdb")
    (definition,) = lineage.definitions
    assert {edge.column: edge.source.column for edge in definition.edges} == {column: source, "b": "b"}
    assert [(gap.kind, gap.column) for gap in definition.gaps] == [("dynamic_sql", column)]
    assert "__hole" not in json.dumps(lineage.to_dict())


def test_a_template_in_a_json_key_keeps_its_text():
    (definition,) = analyze_sql("SELECT j->'{{x}}' AS s FROM t", dialect="duckdb").definitions
    assert [(edge.source.column, edge.source.path) for edge in definition.edges] == [("j", ("{{x}}",))]
