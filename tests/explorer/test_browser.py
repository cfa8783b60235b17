"""The explorer's graph, its everyday views and the chat."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.explorer.pages import ask, card, row, search, section
from tests.explorer.site import MARKUP
from tests.server.serving import READER, served
from tests.sync.folders import put

pytestmark = pytest.mark.integration
RED = "rgb(207, 34, 52)"
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


def test_search_then_one_click_lights_a_columns_whole_path(page):
    page.goto("/")
    expect(card(page, "marts.fct_orders")).to_contain_text("dbt")
    search(page, "fct_orders")
    expect(card(page, "marts.fct_orders")).to_have_attribute("data-focused", "true")
    row(page, "marts.fct_orders", "net_revenue").click()

    for name, column in [("raw.refunds", "amount_cents"), ("marts.finance_daily_revenue", "net_revenue")]:
        expect(row(page, name, column)).to_have_attribute("data-tone", "path")
    expect(row(page, "marts.fct_orders", "status")).not_to_have_attribute("data-tone", "path")
    expect(card(page, "raw.deliveries")).to_have_count(0)
    expect(page.locator(".panel .facts")).to_contain_text(
        re.compile(r"finance@nursery.example.*built.*\d passed")
    )
    hop = section(page, "Comes from").get_by_role("listitem").first
    expect(hop).to_contain_text("totals.gross_revenue - totals.discounts - totals.refunds")
    hop.get_by_role("button", name=re.compile(r"fct_orders.sql:\d+")).click()
    expect(hop.locator("mark")).to_contain_text("as net_revenue")

    page.reload()
    expect(row(page, "marts.fct_orders", "net_revenue")).to_have_attribute("aria-current", "true")
    page.go_back()
    expect(section(page, "Columns")).to_be_visible()


def test_kinds_of_edge_differ_in_their_dashes_and_can_be_switched(page):
    page.goto("/?dataset=zone_revenue&column=trade_revenue&direction=up&rows=1")
    wires = {kind: page.locator(f'.wire[data-kind="{kind}"]') for kind in ("value", "steering", "rows")}
    assert (
        len({wire.first.evaluate("e => getComputedStyle(e).strokeDasharray") for wire in wires.values()}) == 3
    )
    expect(row(page, "marts.dim_customers", "customer_type")).to_be_attached()

    page.get_by_role("button", name="Steering").click()
    expect(wires["steering"]).to_have_count(0)
    expect(row(page, "marts.dim_customers", "customer_type")).to_have_count(0)
    expect(row(page, "marts.fct_orders", "net_revenue")).to_be_attached()


def test_impact_is_red_and_says_so_in_words(page):
    page.goto("/?dataset=raw.customers&column=phone_number")
    page.get_by_role("link", name="Impact").click()

    expect(card(page, "marts.win_back_list")).to_contain_text("will fail")
    expect(card(page, "reports.zone_revenue")).to_contain_text("blocked")
    expect(page.locator('.wire[data-tone="fails"]').first).to_have_css("stroke", RED)
    expect(section(page, "Will fail")).to_contain_text("dim_customers.phone_number")

    page.get_by_role("button", name="New logic").click()
    expect(section(page, "Will change")).to_contain_text("dim_customers.phone_number")
    expect(page.locator('.wire[data-tone="changes"]').first).to_have_css("stroke", RED)
    expect(section(page, "Will fail")).to_have_count(0)

    page.goto("/?view=impact&dataset=crm.opt_ins&column=consent")
    expect(section(page, "Unknown")).to_contain_text("rollup")


def test_gaps_and_stale_nodes_are_named(page):
    page.goto("/?view=status")
    expect(card(page, "staging.stg_deliveries")).to_contain_text("broken")
    expect(card(page, "marts.delivery_performance")).to_contain_text("stale")
    expect(section(page, "Problems")).to_contain_text("disk full")
    expect(card(page, "team.mailing")).to_contain_text("1 gap")
    card(page, "team.mailing").get_by_title("nursery.team.mailing").click()
    expect(section(page, "Not traced")).to_contain_text("crm.opt_ins")


def test_history_shows_a_difference_and_the_graph_as_it_was(page):
    page.goto("/?view=history")
    expect(card(page, "team.old_pack")).to_contain_text("removed")
    expect(row(page, "team.board_pack", "days")).to_have_attribute("data-tone", "removed")
    expect(page.locator('.wire[data-tone="added"]')).to_have_count(1)
    expect(page.locator('.wire[data-tone="removed"]')).to_have_count(2)
    expect(section(page, "Changed").locator('[data-sign="+"]')).to_contain_text("COALESCE(net_revenue, 0)")

    page.get_by_role("slider", name="Version").press("ArrowLeft")
    expect(card(page, "team.old_pack")).to_contain_text("added")
    page.get_by_role("link", name="Trace").click()
    search(page, "board_pack.revenue")
    expect(row(page, "marts.finance_daily_revenue", "net_revenue")).to_be_attached()
    page.get_by_role("button", name="Back to now").click()
    expect(row(page, "marts.sales_daily_revenue", "net_revenue")).to_be_attached()
    expect(card(page, "marts.finance_daily_revenue")).to_have_count(0)


def test_compare_finds_the_filter(page):
    page.goto("/?view=compare&dataset=finance_daily_revenue&column=net_revenue")
    page.get_by_role("button", name="Choose a column").click()
    page.keyboard.type("sales_daily_revenue.net_revenue\n")
    expect(section(page, "Differences")).to_contain_text("status <> 'cancelled'")
    expect(card(page, "marts.sales_daily_revenue")).to_contain_text("only B")


def test_the_keyboard_opens_expands_and_traces(page):
    page.goto("/?dataset=stg_refunds&depth=1&direction=up")
    expect(page.locator(".card")).to_have_count(2)
    page.keyboard.type("g]")
    expect(card(page, "intermediate.int_order_totals")).to_be_visible()
    for key in ("ArrowLeft", "o"):
        page.keyboard.press(key)
    expect(row(page, "raw.refunds", "refund_id")).to_be_visible()
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page).to_have_url(re.compile("dataset=nursery.raw.refunds.*column=refund_id"))

    page.keyboard.press("t")
    expect(page.locator(".stage")).to_have_css("background-color", "rgb(13, 15, 21)")


def test_a_decision_changes_the_graph_and_can_be_undone(page):
    page.goto("/?view=review")
    expect(card(page, "marts.fact_orders")).to_be_visible()
    section(page, "Open").get_by_role("listitem").filter(has_text="fact_orders may be").get_by_text(
        "Accept", exact=True
    ).click()
    expect(card(page, "marts.fact_orders")).to_have_count(0)
    page.get_by_role("button", name="Undo").click()
    expect(card(page, "marts.fact_orders")).to_be_visible()


def test_an_answer_drives_the_graph_and_the_conversation_is_saved(page):
    page.goto("/")
    ask(
        page,
        "If we rename the phone_number field in our raw staging table, "
        "which downstream models and reporting views are impacted?",
    )
    expect(card(page, "marts.win_back_list")).to_contain_text("will fail")
    expect(page.get_by_role("button", name="Show in the graph")).to_be_visible()
    page.get_by_role("log").get_by_role("button", name=re.compile(r"Show \d+ more")).first.click()
    expect(page.get_by_role("log")).to_contain_text("win_back_list")
    said = re.search(r"(\d+ datasets) will fail", page.get_by_role("log").inner_text())
    expect(page.locator('.tally [data-tone="fails"]')).to_contain_text(said[1])
    ask(page, "export this as JSON")
    with page.expect_download() as saved:
        page.get_by_role("log").locator(".download").click()
    assert json.loads(saved.value.path().read_text())["change"] == "rename"

    page.goto("/")
    page.get_by_role("button", name="Saved conversations").click()
    page.get_by_role("button", name="If we rename").click()
    page.get_by_role("button", name="Show in the graph").first.click()
    expect(section(page, "Will fail")).to_contain_text("win_back_list")

    page.get_by_role("button", name="Saved conversations").click()
    saved = page.get_by_role("list", name="Saved conversations").locator("[aria-current]")
    saved.get_by_role("button", name="Rename", exact=True).click()
    page.keyboard.type("Телефон <b>\n")
    expect(page.get_by_role("button", name="Телефон <b>")).to_be_visible()
    saved.get_by_role("button", name="Delete", exact=True).click()
    page.get_by_role("button", name="Delete for good").click()
    expect(page.get_by_role("button", name="Телефон <b>")).to_have_count(0)


def test_a_dropped_file_stays_in_its_conversation_until_it_is_kept(page, url):
    def shared():
        return page.request.get(f"{url}/api/v1/search?query=vip_list").json()["results"] != []

    page.goto("/")
    expect(card(page, "marts.fct_orders")).to_be_visible()
    sql = "create view nursery.team.vip_list as select phone_number as phone from nursery.marts.dim_customers"
    page.evaluate(DROP, ["vip_list.sql", sql])
    expect(card(page, "team.vip_list")).to_be_visible()
    expect(card(page, "marts.dim_customers")).to_be_visible()
    assert not shared()

    page.get_by_role("button", name="Keep in the shared graph").click()
    remove = page.get_by_role("button", name="Remove from the shared graph")
    expect(remove).to_be_visible()
    assert shared()
    remove.click()
    expect(page.get_by_role("log")).to_contain_text("discarded")
    expect(card(page, "team.vip_list")).to_have_count(0)
    assert not shared()


def test_a_dropped_folder_is_read_without_its_hidden_files_and_a_guess_is_marked(page, tmp_path):
    files = {
        "sql/one.sql": "create view nursery.up.one as select z from nursery.up.guess",
        ".git/two.sql": "create view nursery.up.two as select z from nursery.up.one",
        "map.csv": "source table,source column,target table,target column\n"
        '"up.a, up.b","x, y",nursery.up.guess,z',
    }
    page.goto("/")
    expect(card(page, "marts.fct_orders")).to_be_visible()
    drag = {"items": [], "files": [str(put(tmp_path / "work", files))], "dragOperationsMask": 1}
    mouse = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        mouse.send("Input.dispatchDragEvent", {"type": step, "x": 900, "y": 400, "data": drag})

    expect(page.get_by_role("log")).to_contain_text("I read 2 files")
    expect(card(page, "up.one")).to_be_visible()
    expect(card(page, "up.two")).to_have_count(0)
    expect(card(page, "up.guess")).to_contain_text("inferred")
    expect(page.locator(".sign[data-inferred]")).to_have_text(["?", "?"])


def test_every_view_is_within_reach_on_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto("/?view=review")
    expect(page.get_by_role("link", name="Sensitive data")).to_be_visible()
    for link in page.get_by_role("navigation").get_by_role("link").all():
        expect(link).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("link", name="Export")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("button", name="Hide the panel")).to_be_in_viewport(ratio=1)


def test_a_file_that_cannot_be_read_is_explained(page, refusals):
    refusals.append(400)
    page.goto("/")
    page.locator("input[type=file]").set_input_files(
        {"name": "photo.png", "mimeType": "image/png", "buffer": b"\x89PNG\0"}
    )
    expect(page.get_by_role("complementary", name="Chat").get_by_role("alert")).to_contain_text("photo.png")


def test_the_graph_downloads(page):
    page.goto("/?view=export")
    with page.expect_download() as saved:
        page.locator(".panel").get_by_role("button", name="lineage.json").first.click()
    assert "nursery.marts.fct_orders" in {
        d["name"] for d in json.loads(saved.value.path().read_text())["datasets"]
    }


def test_the_trace_in_focus_downloads(page):
    page.goto("/?view=export&dataset=nursery.marts.fct_orders&column=net_revenue&direction=up")
    with page.expect_download() as saved:
        page.locator(".panel").get_by_role("button", name="lineage.csv").click()
    text = saved.value.path().read_text()
    assert "unit_price_cents" in text and "finance_daily_revenue" not in text


def test_markup_in_a_name_stays_text(page):
    page.goto("/?dataset=team.markup")
    row(page, "team.markup", MARKUP).click()
    expect(page.get_by_role("heading", name=MARKUP)).to_be_visible()
    expect(section(page, "Comes from").locator("pre")).to_contain_text(MARKUP)
    ask(page, "who owns this")
    expect(page.locator('[data-role="assistant"]')).to_contain_text("markup")
    expect(page.locator('img[src="x"]')).to_have_count(0)


def test_an_ambiguous_name_offers_its_candidates(page, refusals):
    refusals.append(404)
    page.goto("/?dataset=forecasts")
    page.get_by_role("link", name="nursery.weather.forecasts").click()
    expect(card(page, "weather.forecasts")).to_have_attribute("data-focused", "true")


def test_a_read_only_token_opens_the_page_but_cannot_decide(page, store, refusals):
    refusals.append(401)
    with served(store.parent, "--store", store, env={"LINEAGE_READ_TOKEN": READER}) as (address, _):
        page.goto(f"{address}/?view=review")
        page.get_by_label("Token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("not accepted")
        page.get_by_label("Token").fill(READER)
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="Accept").first).to_be_disabled()
        page.goto("about:blank")
