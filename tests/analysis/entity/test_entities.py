import logging
from datetime import UTC, datetime
from hashlib import md5

import pytest

from lineage_assets import LineageError
from lineage_assets.analysis.entity import upstream
from tests.analysis.entity.warehouse import company_in

ADA = md5(b"ada@example.com").hexdigest()
ODD = "o'k %s ?"


@pytest.fixture(scope="module", params=["duckdb", pytest.param("postgres", marks=pytest.mark.integration)])
def company(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("company")
    if request.param == "duckdb":
        return company_in(folder)
    return company_in(folder, request.getfixturevalue("postgres").new_database())


def firsts(story, ids=None):
    records = (r for r in story["records"] if (r["id"] in ids if ids is not None else r["began"]))
    return {(record["dataset"], next(iter(record["values"].values()))) for record in records}


def fields(story):
    return {
        f["column"]: (f["how"], firsts(story, [g["record"] for g in f["givers"]])) for f in story["fields"]
    }


def found_in(answer):
    return {
        place["dataset"]: sorted(next(iter(row.values())) for row in place["rows"])
        for place in answer["places"]
        if place["rows"]
    }


def said(answer):
    return " ".join(f"{gap['dataset']}: {gap['message']}" for gap in answer["gaps"])


def test_a_golden_record_leads_to_its_three_versions_and_to_nobody_who_shares_a_number(company):
    story = company.up("golden.person", ADA)

    assert firsts(story) == {("s.crm", "1"), ("s.shop", "2"), ("s.shop", "3")}
    [merge] = story["merges"]
    assert (merge["dataset"], merge["records"], merge["rules"][0]) == ("s.golden", 3, "GROUP BY email")
    assert fields(story)["name"] == ("chosen", {("s.crm", "1")})
    assert fields(story)["phone"] == ("chosen", {("s.shop", "2")})
    assert fields(story)["email"] == ("agreed", firsts(story))
    assert fields(story)["versions"][0] == "computed"
    assert (story["complete"], story["gaps"]) == (True, [])


def test_one_number_in_two_systems_is_two_records(company):
    story = company.up("everyone.id", "1")
    origins = {
        r["values"]["name"]: firsts(story, [p["record"] for p in r["parents"]]) for r in story["records"][:2]
    }
    assert origins == {"Ada Quill": {("s.crm", "1")}, "Cy": {("s.shop", "1")}}


def test_a_join_is_followed_through_a_cte_and_a_filter_makes_its_rows_candidates(company):
    story = company.up("spend.id", "1")
    orders = {("s.orders", number) for number in ("10", "11", "13")}

    assert firsts(story) == {("s.crm", "1"), *orders}
    # Order 10 has the amount of the total, and still did not give it alone.
    assert fields(story)["total"] == ("computed", orders)
    assert firsts(story, [p["record"] for p in story["records"][0]["parents"] if not p["certain"]]) == orders
    assert "s.orders: Some of its records are only candidates" in said(story)


def test_a_table_that_only_links_two_others_is_passed_through(company):
    assert firsts(company.up("labels.address", "1 Ada Row")) == {
        ("s.parcels", "1"),
        ("s.orders", "10"),
        ("s.products", "7"),
    }


def test_a_hash_stops_the_walk_and_says_so(company):
    story = company.up("hashed.code", md5(b"Cy").hexdigest())
    assert (len(story["records"]), firsts(story), story["complete"]) == (1, set(), False)
    assert "s.shop: On the way to s.hashed. No key, join or copied column" in said(story)
    assert fields(story)["code"][0] == "unknown"


def test_a_persons_rows_are_found_everywhere_and_nobody_elses(company):
    answer = company.down("golden.person", ADA)

    assert found_in(answer) == {
        "s.golden": [ADA],
        "s.everyone": ["1", "2", "3"],
        "s.crm": ["1"],
        "s.shop": ["2", "3"],
        "s.spend": ["1"],
        "s.orders": ["10", "11", "13"],
        "s.parcels": ["1"],
        "s.labels": ["1 Ada Row"],
    }
    assert not any(other in str(answer["places"]) for other in ("Bo", "Cy"))
    assert {p["dataset"] for p in answer["places"] if p["state"] == "not_searched"} == {"s.sales", "s.hashed"}
    assert "s.crm: Its referred_by may refer to this person too" in said(answer)


def test_from_a_source_record_the_golden_one_is_a_candidate(company):
    answer = company.down("shop.id", "2")
    assert found_in(answer) == {"s.shop": ["2"], "s.everyone": ["2"], "s.golden": [ADA]}
    assert "Bo" not in str(answer["places"])
    assert "s.golden: It merges records. Ask again" in said(answer)


@pytest.mark.parametrize(
    ("column", "key", "rows"),
    [
        ("odd_copy.k", ODD, 2),
        ("odd_copy.k", "x' OR '1'='1", 0),
        ("odd_copy.k", "a\0b", 0),
        ("odd_copy.born", "2001-02-03", 2),
        ("odd_copy.born", "soon", 0),
        ("odd_copy.token", "00000000-0000-0000-0000-00000000000A", 2),
        ("odd_copy.token", "nobody", 0),
        ("crm.id", "1.4", 0),
        ("crm.id", "one", 0),
        ("crm.id", "9" * 30, 0),
    ],
)
def test_names_and_keys_stay_text(company, column, key, rows):
    assert len(company.up(column, key)["records"]) == rows


def test_nothing_is_stored_or_logged(company, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.INFO, "sqlalchemy.engine")
    assert "Ada Quill" in str(company.down("golden.email", "ada@example.com"))
    kept = b"".join(file.read_bytes() for file in company.folder.glob("lineage.db*"))
    assert [text for text in ("Quill", "ada@") if text.encode() in kept or text in caplog.text] == []


def test_a_past_time_says_that_the_rows_are_todays(company):
    assert "rows are those in the warehouse now" in said(company.up("crm.id", "1", at=datetime.now(UTC)))


def test_a_limit_is_a_gap(company, monkeypatch):
    monkeypatch.setattr(upstream, "MOST_PER_LOOKUP", 2)
    story = company.up("orders.product_id", "7")
    assert (len(story["records"]), "More than 2 rows" in said(story)) == (2, True)


def test_rows_that_changed_or_went_and_a_table_that_is_not_there(tmp_path):
    company = company_in(tmp_path, more="CREATE TABLE s.elsewhere AS SELECT id, name FROM s.crm;")
    company.execute("UPDATE s.crm SET name = 'Bob' WHERE id = 2; DELETE FROM s.crm WHERE id = 1")

    [parent, *_] = company.up("spend.id", "2")["records"][0]["parents"]
    assert (parent["certain"], parent["how"]) == (False, "the same id, but other values differ now")
    assert "No row of its inputs matches" in said(company.up("everyone.name", "Ada Quill"))
    places = {place["dataset"]: place for place in company.down("crm.id", "1")["places"]}
    assert [places[f"s.{name}"]["state"] for name in ("crm", "spend", "elsewhere")] == [
        "none",
        "found",
        "not_searched",
    ]
    assert places["s.everyone"]["certain"] is False


@pytest.mark.parametrize(
    ("entities", "message"),
    [
        ("", "No warehouse may be asked"),
        ("entities: [{url: 'duckdb:///w.duckdb', schemas: other}]", "not a table of any warehouse"),
        ("entities: [{url: 'duckdb:///gone.duckdb'}]", "does not exist"),
    ],
)
def test_only_what_is_listed_is_read(tmp_path, entities, message):
    company = company_in(tmp_path)
    (tmp_path / "lineage.yaml").write_text(f"sources: []\n{entities}\n")
    with pytest.raises(LineageError, match=message):
        company.up("crm.id", "1")


BYWAYS = """
CREATE TABLE s.news (email TEXT, topic TEXT);
CREATE TABLE s.guests (who TEXT);
CREATE TABLE s.calls (call_id INT, who INT);
CREATE TABLE s.bans (who INT, name TEXT);
CREATE TABLE s.notes (who INT, said TEXT);
INSERT INTO s.calls VALUES (5, 1), (6, 2);
INSERT INTO s.bans VALUES (1, 'Ada Quill'), (1, 'Cy');
INSERT INTO s.notes VALUES (1, 'kind'), (2, 'late');
CREATE TABLE s.readers AS SELECT c.id, n.topic FROM s.crm AS c JOIN s.news AS n ON n.email = c.email;
CREATE TABLE s.callers AS SELECT id FROM s.crm WHERE id IN (SELECT who FROM s.calls);
CREATE TABLE s.welcome AS
    SELECT id FROM s.crm AS c
    WHERE NOT EXISTS (SELECT 1 FROM s.bans b WHERE b.who = c.id AND b.name = c.name);
CREATE TABLE s.noted AS SELECT id, (SELECT max(said) FROM s.notes WHERE who = c.id) AS said FROM s.crm AS c;
CREATE TABLE s.sponsors AS
    WITH c AS (SELECT * FROM s.crm)
    SELECT a.id, b.name AS sponsor FROM c AS a JOIN c AS b ON b.id = a.referred_by;
CREATE TABLE s.sponsors_copy AS SELECT * FROM s.sponsors;
CREATE TABLE s.queue AS SELECT id, lag(name) OVER (ORDER BY id) AS behind FROM s.crm;
CREATE TABLE s.mixed AS SELECT id, name FROM s.crm WHERE id = 2 UNION ALL SELECT NULL, name FROM s.crm;
CREATE TABLE s.both AS
    SELECT buyer, status FROM s.orders WHERE buyer = 2 UNION ALL SELECT NULL, name FROM s.crm;
"""


def test_no_place_is_left_out_or_cleared_for_want_of_their_key(tmp_path):
    company = company_in(tmp_path, more=BYWAYS, config="tags: {pii: [guests.who]}")
    company.execute(BYWAYS)
    answer = company.down("crm.id", "1")
    states = {place["dataset"].removeprefix("s."): place["state"] for place in answer["places"]}

    assert [found_in(answer)[f"s.{name}"] for name in ("calls", "bans", "notes")] == [["5"], ["1"], ["1"]]
    # The last four hold Ada's name, in rows that do not have her id.
    for name in ("news", "readers", "guests", "sponsors", "sponsors_copy", "mixed", "both"):
        assert states[name] == "not_searched", name
    assert "s.queue: Other rows of it may hold their values" in said(answer)
    assert (states["welcome"], "products" in states) == ("none", False)


SIDEWAYS = """
CREATE TABLE s.dump AS SELECT c::VARCHAR AS whole FROM s.crm AS c;
CREATE TABLE s.handles AS SELECT id::VARCHAR AS handle FROM s.crm UNION ALL SELECT email FROM s.crm;
CREATE TABLE s.named AS SELECT id AS who FROM s.crm UNION SELECT referred_by FROM s.crm;
CREATE TABLE s.mailing AS SELECT email FROM s.crm;
CREATE TABLE s.turned AS PIVOT (SELECT id + 5 AS n, name, phone FROM s.crm) ON phone USING max(name);
"""


def test_a_column_that_mixes_their_key_with_others_makes_no_key_of_those(tmp_path, caplog):
    company = company_in(tmp_path, more=SIDEWAYS)
    company.execute(SIDEWAYS)
    answer = company.down("crm.id", "1")
    states = {place["dataset"]: place["state"] for place in answer["places"]}

    assert found_in(answer)["s.crm"] == ["1"]  # Not Bo, whom she referred.
    assert found_in(answer)["s.mailing"] == ["Ada@example.com"]
    assert (states["s.dump"], states["s.turned"]) == ("not_searched", "not_searched")
    assert not [record for record in caplog.records if record.name == "sqlglot"]
