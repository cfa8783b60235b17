import json
import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lineage_assets import analyze_sql
from lineage_assets.exports.site import markup
from lineage_assets.exports.site.addresses import addresses
from lineage_assets.exports.site.folder import write_site
from lineage_assets.exports.site.pages import pages
from lineage_assets.model.dataset import Dataset, DatasetKind, Field, Outcome, Run
from lineage_assets.model.definition import Basis
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import DatasetRef
from tests.exports.site.reading import AWKWARD, Shown, awkward_graph, broken_links, graph_of_sql
from tests.sync.estates import write

SQL = """
create view stg.fees as select id as fee_id, fee * 2 as doubled from raw.fees;
create view mart.fees as select fee_id, sum(doubled) as total from stg.fees where doubled > 0 group by fee_id;
create view board as select total from mart.fees;
create view mart.other as select * from vendor.feed;
"""
RAW, MART = DatasetRef("raw.fees"), DatasetRef("mart.fees")
DATASETS = (
    Dataset(
        RAW, fields=(Field("id", "INT", "The fee's number."), Field("fee", "INT", "In cents.")), complete=True
    ),
    Dataset(MART, description="Fees.", owners=("team:finance",), max_age=timedelta(days=1)),
    Dataset(DatasetRef("board"), DatasetKind.DASHBOARD),
)
TAGS = set("h1 h2 p a ul li strong em code pre table thead tbody tr th td".split())


def run(ref, day, outcome=Outcome.SUCCESS, error=None):
    return Run(f"r{day}", ref, None, outcome, datetime(2026, 3, day, tzinfo=UTC), error)


@pytest.fixture(scope="module")
def site():
    return pages(graph_of_sql(SQL, datasets=DATASETS, runs=(run(MART, 1),)))


def test_a_page_says_what_a_reader_needs(site):
    text = " ".join(Shown(site["datasets/mart.fees.md"]).text.split())
    for said in (
        "Fees.",
        "Owner: team:finance SLA: at most 1 day old Freshness: Last built on 2026-03-01. Written by",
        'in1["stg.fees"] --> this this --> out1[["board"]]',
        "fee_id The fee's number. From raw.fees.id total Where",
        "total: Aggregated from raw.fees.fee. Logic here: SUM(doubled) AS total. Reads stg.fees.doubled.",
        "Filter: WHERE doubled > 0",
        "Consumers Name Kind board dashboard",
    ):
        assert said.lower() in text.lower()
    assert "In cents" not in text
    assert "dashboards/board.md" in Shown(site["README.md"]).links
    assert "unknown schema" in site["datasets/mart.other.md"]
    assert Shown(site["gaps.md"]).links == ["README.md", "datasets/mart.other.md"]
    assert (len(site), broken_links(site)) == (8, [])


def test_freshness_is_as_of_the_last_recorded_event():
    runs = (run(MART, 1), run(RAW, 5, Outcome.FAILURE, "disk <full>"))
    found = pages(graph_of_sql(SQL, datasets=DATASETS, runs=runs))
    assert "Late: it was due on 2026-03-02." in Shown(found["datasets/mart.fees.md"]).text
    assert "Broken: its last run failed: disk <full>." in Shown(found["datasets/raw.fees.md"]).text
    assert "Stale: it relies on raw.fees." in Shown(found["datasets/stg.fees.md"]).text


def test_a_guess_is_marked_and_lends_no_description():
    (guess,) = analyze_sql("create view v as select id from raw.fees").definitions
    found = pages(MemoryGraph.of(Lineage((replace(guess, basis=Basis.INFERRED),), DATASETS)))
    page = found["datasets/v.md"]
    assert "-. inferred .->" in page and "not confirmed" in page and "number" not in page
    assert "v.md) (inferred)" in found["datasets/raw.fees.md"]


@pytest.mark.parametrize("text", AWKWARD)
def test_users_text_stays_text(text):
    found = pages(awkward_graph(text))
    assert broken_links(found) == []
    for path, page in found.items():
        shown = Shown(page)
        assert shown.tags <= TAGS and re.fullmatch(r"(datasets/)?\w[\w.-]*\.md", path, re.ASCII)
        if "plain" in path:  # The job, the column twice, its description, its logic, a filter and a gap.
            assert shown.text.count(text) >= 7
            assert re.search(r'\n  in1\["[\w ./#;]+"\] --> this\n', page)


@settings(max_examples=150)
@given(st.text('ab1 \\`*_[]()<>&#|~!-+=.:@{}%;"', min_size=1, max_size=12))
def test_any_text_is_shown_as_it_is(text):
    flat = " ".join(text.split())
    for written in (markup.text(text), markup.code(text)):
        for around in ("{}", "- {}", "# {}", "| h |\n| --- |\n| {} |", "[{}](x.md)"):
            shown = Shown(around.format(written))
            assert shown.text.strip().removeprefix("h").strip() == flat
            assert not shown.tags & {"em", "strong", "s", "ol", "img", "hr", "blockquote"}


def test_file_names_are_safe_and_differ_on_any_disk():
    names = ["Orders", "orders", "a/b", "a b", "CON", "nul.txt", "README", "index", "", "..", "売", "上", "é"]
    refs = [*map(DatasetRef, [*names, "x" * 300, "y" + "x" * 300, "mart.kept"]), DatasetRef("orders", "pg")]
    found = addresses({ref: Dataset(ref) for ref in refs})
    assert len({path.lower() for path in found.values()}) == len(refs)
    for path in found.values():
        assert re.fullmatch(r"datasets/(?!(con|nul|readme|index)\.)[a-z0-9][a-z0-9_.-]{0,110}\.md", path)
    assert found[DatasetRef("mart.kept")] == "datasets/mart.kept.md"
    assert addresses({ref: Dataset(ref) for ref in reversed(refs)}) == found


def test_a_long_chain_and_a_wide_fan_stay_small_and_say_so():
    chain = "".join(f"create view t{n + 1} as select a from t{n};" for n in range(303))
    found = pages(graph_of_sql(chain + "".join(f"create view u{n} as select a from t0;" for n in range(20))))
    assert "Copied from `t0.a`" in found["datasets/t300.md"]
    assert "too long to sum up" in found["datasets/t303.md"]
    assert 'out_more["12 more"]' in found["datasets/t0.md"] and "u19.md" in found["datasets/t0.md"]


def test_stale_pages_go_and_nothing_else_does(site, tmp_path):
    assert len(write_site(tmp_path, site).changed) == 8
    gone, kept = tmp_path / "datasets/mart.other.md", tmp_path / "datasets/raw.fees.md"
    others = {"datasets/my-copy.md": gone.read_text(), "notes.md": "mine", "datasets/x/y.md": "mine"}
    write(tmp_path, others)
    for file in (gone, kept):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    written = write_site(tmp_path, {path: page for path, page in site.items() if "mart.other" not in path})
    assert (written.changed, written.removed, gone.exists()) == ((), ("datasets/mart.other.md",), False)
    assert {path: (tmp_path / path).read_text() for path in others} == others


@pytest.mark.parametrize("path", ["README.md", "datasets/raw.fees.md", "dashboards"])
@pytest.mark.parametrize("is_link", [False, True])
def test_with_a_file_in_the_way_nothing_is_written(site, tmp_path, path, is_link):
    taken = tmp_path / "site" / path
    taken.parent.mkdir(parents=True)
    taken.symlink_to(tmp_path / "elsewhere") if is_link else taken.write_text("mine")
    before = set(tmp_path.rglob("*"))
    with pytest.raises(LineageError, match=re.escape(str(taken))):
        write_site(tmp_path / "site", site)
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.integration
def test_the_command_from_a_scan_to_a_change(lineage, tmp_path):
    table = "create table raw.fees as select 1 as id{};"
    write(tmp_path, {"a.sql": table.format(", 2 as tip") + SQL, "wiki/a.md": "# Tips\nSee raw.fees.tip."})
    env = {"LINEAGE_STORE": "store.db", "PYTHONHASHSEED": "1"}
    assert lineage("scan", env=env).returncode == 0
    assert (
        lineage("docs", env=env).stdout
        == "lineage-docs/README.md: 9 pages; 9 written, 0 unchanged, 0 removed\n"
    )
    write(tmp_path, {"a.sql": table.format("") + SQL})
    assert lineage("scan", env=env).returncode == 0
    report = json.loads(lineage("docs", "--format", "json", env=env | {"PYTHONHASHSEED": "2"}).stdout)
    assert set(report["changed"]) == {"README.md", "documents.md", "datasets/raw.fees.md"}
    (document,) = report["documents"]
    assert (document["out_of_date"], document["mentions"][0]["line"]) == (True, 2)
    page = (tmp_path / "lineage-docs/datasets/raw.fees.md").read_text()
    assert "**Out of date**: there is no column `tip`" in page and "| `tip` | dropped |" in page
