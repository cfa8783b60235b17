"""Finds things on the explorer's page, and acts on it."""


def card(page, name):
    return page.locator(f'.card[data-dataset="nursery.{name}"]')


def row(page, name, column):
    return card(page, name).locator(f'[data-column="{column}"]')


def section(page, title):
    return page.locator(".panel").get_by_role("region", name=title, exact=True)


def search(page, text):
    page.get_by_role("button", name="Search").click()
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def ask(page, question):
    page.get_by_label("Ask about your lineage").fill(question)
    page.get_by_role("button", name="Send").click()
