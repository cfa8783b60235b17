"""Exports in, lineage out. The expected edges were worked out by hand."""

import io
import zipfile

import pytest

from lineage_assets.model.catalog import MemoryCatalog, Table
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.options import Setting
from lineage_assets.sync.detection import detect, files_of
from lineage_assets.sync.kinds import options_of
from tests.connectors.reading import write
from tests.connectors.superset.exports import chart, dashboard, dataset, files, lineage_of

ORDERS = dataset(
    calculated={"net": "amount - fee"},
    metrics={"amount": "SUM(amount)", "n": "COUNT(*)"},
    main_dttm_col="day",
)
KNOWN = {"shop.sales.orders": "id day region amount fee note", "shop.sales.people": "id name tier"}


class Export:
    def __init__(self, folder, content, known=KNOWN, **keys):
        write(folder, content)
        options = options_of("superset").model_validate({"path": ".", **keys})
        tables = [
            Table(tuple(n.split(".")), DatasetRef(n), dict.fromkeys(c.split())) for n, c in known.items()
        ]
        setting = Setting("bi", folder, folder, tuple(files_of("superset", folder).files))
        self.plan, self.errors = options.source(setting).plan(MemoryCatalog(tables)), {}
        self.lineage = lineage_of(self.plan, self.errors)

    def of(self, name):
        [found] = [d for d in self.lineage.definitions if d.dataset.name.endswith(name)]
        return found

    def edges(self, name):
        return {
            f"{str(edge.source).removeprefix('superset.').removeprefix('shop.sales.')} > "
            + (edge.column or edge.subtype.lower())
            for edge in self.of(name).edges
        }

    def gaps(self, name):
        return [(gap.column, gap.message) for gap in self.of(name).gaps]


@pytest.fixture
def export(tmp_path):
    return lambda *objects, **keys: Export(tmp_path, files(*objects), **keys)


def typed(sql, label="typed"):
    return {"expressionType": "SQL", "sqlExpression": sql, "label": label}


def zipped(content, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, text in content.items():
            archive.writestr(f"dashboard_export_20260101T000000/{name}", text)
    return data.getvalue()


def test_a_dataset_has_its_columns_calculated_columns_and_metrics(export):
    found = export(ORDERS)
    copies = {f"orders.{name} > {name}" for name in ("id", "day", "region", "amount", "fee")}
    computed = {"orders.amount > net", "orders.fee > net", "orders.amount > amount (metric)", "orders > n"}
    assert (found.edges(":orders"), found.gaps(":orders")) == (copies | computed, [])


def test_a_chart_has_a_column_for_each_dimension_and_metric(export):
    top = {"expressionType": "SIMPLE", "aggregate": "MAX", "column": {"column_name": "net"}}
    only = {"expressionType": "SIMPLE", "subject": "id", "operator": "IN", "comparator": ["x'); DROP", 2]}
    metrics = ["amount", top, typed("COUNT(note) -- unlisted")]
    found = export(
        ORDERS, chart("By region", "table", groupby=["region"], metrics=metrics, adhoc_filters=[only])
    )
    assert found.edges("By region") == {
        "dataset:orders.region > region",
        "dataset:orders.amount (metric) > amount",
        "dataset:orders.net > MAX(net)",
        "orders.note > typed",
        "dataset:orders.id > filter",
        "dataset:orders.region > group_by",
        "dataset:orders.amount (metric) > sort",
    }
    assert found.gaps("By region") == []


@pytest.mark.parametrize(
    ("params", "said"),
    [
        ({"viz_type": "our_plugin"}, "our_plugin is not built into"),
        ({"extra_form_data": {"filters": [{"col": "fee"}]}}, "extra_form_data is not understood"),
        ({"size_by": "fee"}, "size_by is not understood"),
        ({"extra": [typed("1 + 1")]}, "extra is not understood"),
        ({"groupby": [{"what": "region"}]}, "groupby has a value that is not understood"),
        ({"adhoc_filters": [{"expressionType": "NEW"}]}, "adhoc_filters has a value"),
        ({"secondary_metric": typed("SUM(fee")}, "not one SQL expression"),
        ({"secondary_metric": typed("1) FROM other WHERE (1")}, "not one SQL expression"),
        ({"secondary_metric": typed("SUM(net)")}, "a calculated column"),
        (
            {"matrixify_mode_rows": "dimensions", "matrixify_dimension_rows": {"dimension": "fee"}},
            "matrixify",
        ),
        ({"annotation_layers": [{"sourceType": "line", "value": 7}]}, "id 7 as a layer"),
    ],
)
def test_what_is_not_understood_is_a_gap_and_the_rest_is_traced(export, params, said):
    found = export(ORDERS, chart("Odd", **{"metric": "n", **params}))
    [gap] = found.of("Odd").gaps
    assert (said in gap.message, gap.sources[0].name) == (True, "superset.dataset:orders")
    assert "dataset:orders.n > n" in found.edges("Odd")


def test_settings_of_the_look_and_of_an_earlier_type_are_no_gap(export):
    found = export(ORDERS, chart("Plain", metric="n", subheader="by region", new_switch=True, source="fee"))
    assert (found.edges("Plain"), found.gaps("Plain")) == ({"dataset:orders.n > n"}, [])


def test_one_bad_expression_does_not_take_the_dataset_with_it(export):
    found = export(dataset(columns="id", calculated={"bad": "CASE WHEN", "good": "id + 1"}))
    assert found.edges(":orders") == {"orders.id > id", "orders.id > good"}
    assert [column for column, _ in found.gaps(":orders")] == ["bad"]


@pytest.mark.parametrize(
    ("sql", "edges"),
    [
        ("select {{ what }} as v from {{ home }}", {"people.name > v"}),
        (
            "select id as v from orders {% if from_dttm %} where day > '{{ from_dttm }}' {% endif %}",
            {"orders.id > v", "orders.day > filter"},
        ),
        (
            "select {% if url_param('a') %}{% if url_param('b') %}fee{% else %}id{% endif %}"
            "{% elif url_param('c') %}amount{% else %}day{% endif %} as v from orders",
            {"orders.fee > v", "orders.id > v", "orders.amount > v", "orders.day > v"},
        ),
        ("select {% if what == 'name' %}fee{% else %}id{% endif %} as v from orders", {"orders.fee > v"}),
        (
            "{% set cs = ['fee', 'amount'] %}select {% for c in cs %}{{ c }}{% if not loop.last %} + "
            "{% endif %}{% endfor %} as v from orders",
            {"orders.fee > v", "orders.amount > v"},
        ),
        (
            "select 1 as v from orders -- the user's own\nwhere id = {{ current_user_id() }} and region in "
            "({{ \"'\" + \"','\".join(filter_values('r')) + \"'\" }}) {% for f in get_filters('n') %} "
            "and note in {{ f.get('val') | where_in }} {% endfor %}",
            {"orders.id > filter", "orders.region > filter", "orders.note > filter"},
        ),
        ("select {{ metric('total') }} as v from orders", {"orders.fee > v"}),
    ],
)
def test_jinja_is_filled_in_with_every_branch_that_a_viewer_can_reach(export, sql, edges):
    given = {"sql": sql, "template_params": {"what": "name", "home": "people"}}
    found = export(dataset("v", "v", metrics={"total": "SUM(fee)"}, **given))
    assert (found.edges("sql:v"), found.gaps("sql:v")) == (edges, [])


@pytest.mark.parametrize(
    "sql",
    [
        "select {{ url_param('column') }} as v from orders",
        "select 1 as v from orders where {{ url_param('test') }}",
        "select id as v from {{ dataset(4) }}",
        "select {{ cycler.__init__.__globals__.os.mkdir('ran') }} as v from orders",
        "select {{ 'a' * 10**12 }} as v from orders",
        "{% set a = 'aaaaaaaaaa' %}" + "{% set a = a ~ a ~ a ~ a %}" * 40 + "select {{ a }} as v from orders",
        "{% set a = [1,2,3,4,5,6,7,8,9] %}select id as v from orders"
        + "{% for b in a %}" * 9
        + "{% endfor %}" * 9,
        "{% macro m() %}id{% endmacro %}select {{ m() }} as v from orders",
        "select {% if %} as v from orders",
    ],
)
def test_jinja_that_may_give_any_sql_is_a_gap_and_nothing_runs(export, sql, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert export(dataset("v", "v", sql=sql)).gaps("sql:v")
    assert not (tmp_path / "ran").exists()


def test_metrics_that_name_each_other_end_in_a_gap(export):
    doubling = {f"m{n}": f"{{{{ metric('m{n + 1}') }}}} + {{{{ metric('m{n + 1}') }}}}" for n in range(3)}
    found = export(dataset(metrics={**doubling, "m3": "SUM(fee)", "loop": "{{ metric('loop') }}"}))
    assert "orders.fee > m0" in found.edges(":orders")
    assert [column for column, _ in found.gaps(":orders")] == ["loop"]


def test_a_star_on_an_unknown_table_gives_the_columns_that_superset_lists(export):
    found = export(dataset("v", "a b", sql="select * from elsewhere"))
    assert found.edges("dataset:v") == {"sql:v.a > a", "sql:v.b > b"}
    assert {"elsewhere.a > a", "elsewhere.b > b"} <= found.edges("sql:v")


def test_a_filter_reaches_each_chart_in_its_scope_that_has_the_column(export):
    others = [dataset("people", "id name region"), dataset("notes", "region")]
    charts = [
        chart("A", metric="n"),
        chart("B", of="people", groupby=["name"]),
        chart("C", of="notes", groupby=["region"]),
    ]
    place = {"filterType": "filter_select", "scope": {"rootPath": ["ROOT_ID"], "excluded": [3]}}
    place |= {"targets": [{"datasetUuid": "d-orders", "column": {"name": "region"}}]}
    place |= {"adhoc_filters": [{"expressionType": "SQL", "sqlExpression": "fee > 0"}]}
    found = export(ORDERS, *others, *charts, dashboard("Board", "ABC", place, {"type": "DIVIDER"}))
    assert found.edges("Board") == {
        *("chart.A.n > A", "chart.B.name > B", "chart.C.region > C"),
        *("dataset:orders.region > filter", "dataset:people.region > filter", "dataset:orders.fee > filter"),
    }
    assert found.gaps("Board") == []


def test_titles_that_are_alike_or_odd_stay_apart(export):
    twins = [chart("Q1/Q2 v1.0", uuid="aaaa", metric="n"), chart('q1 "q2" v1 0', uuid="bbbb", metric="n")]
    names = {d.ref.name for d in export(ORDERS, *twins).lineage.datasets if d.kind == "chart"}
    assert names == {"superset.chart.Q1 Q2 v1 0 (aaaa)", "superset.chart.q1 q2 v1 0 (bbbb)"}


@pytest.mark.parametrize(
    ("uri", "keys", "table"),
    [
        ("postgresql+psycopg2://u:s3cr@t@db/shop", {}, ("shop.sales.orders", "postgres://db:5432")),
        ("mysql://u:s3cr@db/shop", {}, ("sales.orders", "mysql://db:3306")),
        ("snowflake://u:s3cr@org-acct/shop/x?role=r", {}, ("shop.sales.orders", "snowflake://org-acct")),
        ("bigquery://shop", {}, ("shop.sales.orders", "bigquery")),
        ("mssql+pymssql://u:s3cr@db/shop", {}, ("shop.sales.orders", "mssql://db:1433")),
        ("trino://u@db:8080/shop", {}, ("shop.sales.orders", "trino://db:8080")),
        ("duckdb:///shop.duckdb", {}, ("shop.sales.orders", None)),
        (
            "postgresql://replica/copy",
            {"namespace": "main", "database": "shop"},
            ("shop.sales.orders", "main"),
        ),
    ],
)
def test_a_table_is_named_by_its_databases_address(tmp_path, uri, keys, table):
    content = files(
        ORDERS, chart("A b", groupby=["net"], metric=typed("SUM(fee)", "Fee, %"), row_limit=5), uri=uri
    )
    found = Export(tmp_path, content, known={}, connections={"Shop": keys})
    assert (found.of(":orders").inputs, found.lineage.gaps) == ((table,), ())
    assert {"dataset:orders.fee > Fee, %", "dataset:orders.net > net"} <= found.edges("A b")
    assert "s3cr" not in repr(found.lineage)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_zip_and_a_folder_saved_on_windows_are_told_and_read_alike(tmp_path, encoding):
    content = files(ORDERS, chart("Größe", metric="n"))
    saved = {f"bi/{name}": text.replace("\n", "\r\n").encode(encoding) for name, text in content.items()}
    litter = {"charts/._0.yaml": "\x00\x05"}
    packed = Export(tmp_path / "a", {"export.ZIP": zipped(content | litter)})
    unpacked = Export(tmp_path / "b", saved)
    write(tmp_path, {"a/photos.zip": zipped({"cat.txt": "x"})})
    told = [(one.path.name, len(one.listing.files)) for one in detect(tmp_path) if one.kind == "superset"]
    assert told == [("bi", 4), (tmp_path.name, 1)]
    assert packed.edges("Größe") == unpacked.edges("Größe") == {"dataset:orders.n > n"}
    assert packed.errors == unpacked.errors == {}


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (lambda: zipped({"charts/a.yaml": " " * (51 * 2**20)}), "unpacks to more than 50 MB"),
        (lambda: zipped({"charts/a.yaml": "a: 1"}, zipfile.ZIP_BZIP2), "not compressed as Superset does"),
        (lambda: zipped(files(ORDERS))[:200], "damaged"),
        (lambda: zipped({"charts/a.yaml": "a: [1"}), "line 1: this line is not valid YAML"),
        (lambda: zipped({"charts/a.yaml": "- 1"}), "is not a database, dataset, chart or dashboard"),
        (lambda: zipped({"datasets/a.yaml": "{table_name: a, uuid: b, columns: [1]}"}), "is not a dataset"),
    ],
)
def test_a_bad_archive_is_refused_and_the_others_are_read(tmp_path, data, said):
    found = Export(tmp_path, {"bad.zip": data(), "good.zip": zipped(files(ORDERS))})
    assert [said in message for message in found.errors.values()] == [True]
    assert (found.plan.partial, len(found.edges(":orders"))) == (True, 9)
