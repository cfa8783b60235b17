import pytest

from lineage_assets.frames.engine import Input, Request
from lineage_assets.frames.python.project import MemoryProject
from lineage_assets.model.names import DatasetRef
from tests.frames.cases import TARGET, described
from tests.frames.functions import analyze_function

ORDERS = DatasetRef("orders")


def traced(code, columns=("id", "fee", "qty"), real=None, **files):
    project = MemoryProject({"a.py": code, **{f"{name}.py": text for name, text in files.items()}})
    request = Request(project, "a.py", real_columns={TARGET: real} if real else {})
    return analyze_function(request, "asset", {"df": Input(ORDERS, columns)}, TARGET)[0]


def steps(logic):
    return [(step.line, step.code) for step in logic.steps]


def test_the_logic_is_the_users_own_lines():
    found = traced(
        "def asset(df):\n"
        "    df['net'] = df.fee * 0.8\n"
        "    return (\n"
        "        df.query('qty > 0')\n"
        "        .assign(\n"
        "            total=lambda d: d.net * d.qty,\n"
        "            one=1,\n"
        "        )\n"
        "    )\n"
    )
    logic = {column.name: steps(column.logic) for column in found.columns}
    assert logic["id"] == []
    assert logic["total"] == [(2, "df['net'] = df.fee * 0.8"), (6, "total=lambda d: d.net * d.qty,")]
    assert steps(found.rows) == [(4, "df.query('qty > 0')")]


def test_a_helpers_line_is_shown_at_the_line_of_its_call():
    helper = "\n" * 20 + "def tax(df):\n    df['tax'] = df.fee / 5\n    df['risk'] = df.id.guess()\n"
    found = traced("from lib import tax\ndef asset(df):\n    tax(df)\n    return df\n", lib=helper)
    assert steps(found.columns[3].logic) == [(3, "df['tax'] = df.fee / 5")]
    [gap] = found.gaps
    assert (gap.column, gap.line, gap.sources) == ("risk", 3, (ORDERS,))
    assert gap.message.startswith("In lib.py:23: ")


def test_the_fingerprint_follows_the_logic_and_not_its_spelling():
    def fingerprint(body):
        return traced(f"def asset(df):\n    {body}\n    return df[['x']]").columns[0].logic.fingerprint

    first = fingerprint("df['x'] = df['fee'] * 2")
    assert first == fingerprint("rate = 2  # two\n    df = df.assign(x=df.fee*rate)")
    others = ["df.fee * 3", "df.fee + 2", "df.qty * 2", "df.fee.fillna(0) * 2"]
    assert len({first, *(fingerprint(f"df['x'] = {other}") for other in others)}) == 5


def test_a_column_that_is_named_is_read_though_it_reaches_no_output():
    found = traced("def asset(df):\n    df['x'] = df.fee\n    return df.drop(columns='x')")
    assert [read.column for read in found.reads] == ["fee"]


def test_known_types_settle_a_selection_by_type():
    code = "def asset(df):\n    return df.select_dtypes('number')"
    found = traced(code, {"id": "int64", "note": "object", "fee": "float64"})
    assert described(found) == {"id": {"orders.id"}, "fee": {"orders.fee"}, None: set()}
    assert {gap.column for gap in traced(code).gaps} == {"id", "fee", "qty"}
    assert described(traced(code, real=["fee"])) == {"fee": {"orders.fee"}, None: set()}


def test_two_columns_of_one_name_become_one():
    found = traced("def asset(df):\n    return df[['id', 'fee']].rename(columns={'fee': 'id'})")
    assert [column.name for column in found.columns] == ["id"]
    assert described(found)["id"] == {"orders.id", "orders.fee"}


def test_a_change_through_a_column_depends_on_the_version_of_pandas():
    found = traced("def asset(df):\n    df['fee'].fillna(0, inplace=True)\n    return df")
    assert [(gap.column, gap.line) for gap in found.gaps] == [("fee", 2)]


def test_an_unknown_method_whose_result_is_unused_may_change_every_column():
    found = traced("def asset(df):\n    df.vendor_clean()\n    return df")
    assert {gap.column for gap in found.gaps} == {"id", "fee", "qty", None}


@pytest.mark.parametrize(
    ("body", "kind", "line"),
    [
        ("df['x'] = (", "unparsed", 2),
        ("for i in range(10**9): df[f'c{i}'] = i", "limit", 2),
        ("for i in range(50_000): df[f'c{i}'] = i", "limit", 2),
        ("return asset(df)", "opaque_code", 2),
        ("return df" + ".abs()" * 900, "limit", None),
    ],
    ids=["syntax", "billion", "thousands", "recursion", "chain"],
)
def test_what_cannot_be_followed_is_a_gap(body, kind, line):
    found = traced(f"def asset(df):\n    {body}\n    return df\n")
    assert {gap.kind for gap in found.gaps} == {kind}
    assert line is None or {gap.line for gap in found.gaps} == {line}
    assert all(gap.sources == (ORDERS,) for gap in found.gaps)
