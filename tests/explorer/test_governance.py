"""The explorer's views for stewards and auditors."""

import re

import pytest
from playwright.sync_api import expect

from lineage_assets.claude.client import Claude
from lineage_assets.store.database import open_store
from lineage_assets.sync.advice import advise
from lineage_assets.sync.project import find_project
from lineage_assets.sync.review import Review
from tests.claude.mock_api import says
from tests.explorer.pages import card, row, section
from tests.explorer.site import ESTATE, MARKUP

pytestmark = pytest.mark.integration


def item(page, title, text):
    return section(page, title).locator(".items > li").filter(has_text=text)


def saved(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return download.value.suggested_filename, download.value.path().read_text()


def test_a_tag_is_lit_as_far_as_it_goes_and_the_time_holds_in_each_view(page):
    page.goto("/?dataset=raw.customers&column=email")
    page.get_by_role("link", name="Govern").click()
    expect(row(page, "marts.golden_customers", "email")).to_have_attribute("data-tone", "sensitive")
    expect(row(page, "staging.contacts", "email_key")).to_have_attribute("data-tone", "pseudonymous")
    expect(row(page, "staging.contacts", "emails")).to_have_attribute("data-tone", "masked")
    expect(card(page, "marts.fct_orders")).to_have_count(0)
    expect(card(page, "team.calls")).to_contain_text("may reach")
    reached = item(page, "Reaches", "email_key")
    reached.get_by_text("From customers.csv.email").click()
    expect(reached.get_by_role("link", name="dim_customers.email")).to_be_visible()

    page.get_by_role("button", name="Clear the focus").click()
    page.get_by_role("link", name="Policy").click()
    expect(card(page, "staging.contacts")).to_contain_text("fails")
    expect(item(page, "Fails", "contacts")).to_contain_text("staging-names")
    expect(card(page, "marts.finance_daily_revenue")).to_contain_text("passes")

    # Two versions back, the reports of the team are not there yet.
    page.get_by_role("link", name="History").click()
    page.get_by_role("slider", name="Version").press("ArrowLeft")
    expect(card(page, "team.old_pack")).to_contain_text("added")
    page.get_by_role("slider", name="Version").press("ArrowLeft")
    expect(card(page, "team.old_pack")).to_have_count(0)
    for link, shown in [("Govern", "Reaches"), ("Policy", "Rules"), ("Gaps", "Blind spots")]:
        page.get_by_role("link", name=link, exact=True).click()
        expect(section(page, shown)).to_be_visible()
        expect(page.locator(".panel")).not_to_contain_text(re.compile("contacts|calls|mailing"))


def test_the_gap_map_ranks_blind_spots_and_its_chart_sets_the_time(page):
    page.goto("/?view=gaps")
    page.get_by_role("combobox", name="Kind").select_option("unreadable code")
    expect(page).to_have_url(re.compile("kind=unreadable_code"))
    expect(item(page, "Blind spots", "mailing")).to_contain_text(re.compile("crm.opt_ins.*Risk.*To close it"))
    expect(section(page, "Blind spots")).not_to_contain_text("no owner")
    expect(card(page, "team.mailing")).to_contain_text("blind spot")

    section(page, "Coverage").get_by_role("link").first.click()
    expect(page.get_by_role("button", name="Back to now")).to_be_visible()
    expect(section(page, "Blind spots")).to_contain_text("None is known")


def test_an_ai_answer_leads_back_to_its_fields_and_documents(page):
    page.goto("/?view=ai")
    section(page, "AI systems").get_by_role("link", name="plant_advisor").click()
    expect(item(page, "Reads", "list_price")).to_contain_text("products.csv.list_price_cents")
    expect(page.locator('.card[data-dataset="plant_guide"]')).to_contain_text("vector index")
    expect(page.locator('.card[data-dataset="care_guides/roses.md"]')).to_be_visible()

    page.get_by_role("link", name="demo-1").click()
    expect(page).to_have_url(re.compile("answer=demo-1"))
    expect(item(page, "Chunks used", "lavender.md")).to_contain_text("Pruning")
    expect(page.locator('.card[data-dataset="care_guides/roses.md"]')).to_have_count(0)

    page.get_by_role("link", name="Evidence").click()
    assert "care_guides/roses.md" in saved(page, "AI provenance pack")[1]


def test_a_key_finds_its_records_and_is_in_no_address_or_storage(page):
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    page.goto("/?view=entity&dataset=golden_customers&column=golden_id")
    page.get_by_label("Key", exact=True).fill("C-7")
    page.keyboard.press("Enter")
    expect(section(page, "Began as").locator(".items > li")).to_have_count(3)
    expect(item(page, "Merged in", "int_customer_matches")).to_contain_text("accounts.email = records.email")
    expect(item(page, "Each field", "Garden Design")).to_contain_text("market_customers.cardholder")
    expect(card(page, "reference.market_customers")).to_contain_text("has rows")

    page.get_by_role("button", name="Where it went").click()
    expect(item(page, "Has their rows", "golden_customers").first).to_contain_text("Garden Design")
    name, pack = saved(page, "Subject access pack")
    assert "customer007@example.com" in pack
    kept = page.evaluate("JSON.stringify([localStorage, sessionStorage, history.state, document.title])")
    assert [text for text in (*addresses, page.url, kept, name) if "C-7" in text] == []


def test_a_sign_off_goes_into_the_evidence_and_can_be_withdrawn(page):
    page.goto("/?view=policy&dataset=finance_daily_revenue")
    for name, button, state in [
        ("Finance team", "Sign off", "signed off"),
        (MARKUP, "Withdraw", "not signed"),
    ]:
        expect(page.get_by_role("button", name=button)).to_be_visible()
        page.get_by_label("Your name").fill(name)
        page.get_by_role("button", name=button).click()
        expect(section(page, "Sign-offs")).to_contain_text(state)
    expect(section(page, "Sign-offs")).to_contain_text(f"Withdrawn by {MARKUP}")

    row(page, "marts.finance_daily_revenue", "net_revenue").click()
    page.get_by_role("link", name="Audit").click()
    expect(row(page, "raw.refunds", "amount_cents")).to_have_attribute("data-tone", "path")
    name, pack = saved(page, "Chain of custody")
    assert name == "evidence-finance_daily_revenue.net_revenue.html"
    assert "amount_cents" in pack and "Finance team" in pack


def test_a_dataset_lists_the_documents_that_name_it(page):
    page.goto("/?dataset=win_back_list")
    expect(section(page, "Documents")).to_contain_text(re.compile("Calling lapsed.*out of date.*fax_number"))
    expect(section(page, "Documents")).not_to_contain_text("Closing the month")


def test_claudes_suggestion_stands_beside_its_item(page, store, mock_claude):
    mock_claude.respond = lambda _: says({"answer": "reject", "choice": None, "reason": MARKUP})
    with open_store(str(store)) as opened, Claude(mock_claude.options()) as claude:
        advise(claude, opened, Review(opened, find_project(store.parent / ESTATE)).queue().open)
    page.goto("/?view=review")
    expect(item(page, "Open", "fact_orders may be")).to_contain_text(f"Claude suggests: reject{MARKUP}")
