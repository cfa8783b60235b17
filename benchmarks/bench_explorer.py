"""How long Chromium takes to draw a view of 300 nodes, beside a view of one. The target is one second.

    python -m benchmarks.bench_explorer

The store is bench_store's 10,000 models. Each round opens a page with an empty cache, and is timed from
the start of the navigation to the frame after the last card appears: scripts, requests, layout and paint.
Then it opens the same view from a page that is showing one node, as a click does.
"""

import shutil
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.bench_store import fill
from lineage_assets.store.database import open_store
from tests.server.serving import served

ROUNDS = 5
VIEWS = {
    "one node": ("dataset=model_0_0&direction=up", 1),
    "a neighbourhood": ("dataset=model_9_0&depth=10", 300),
    "a column's path": ("dataset=model_9_0&column=c1", 300),
    "an impact": ("view=impact&dataset=model_0_0&column=c1", 300),
}
WATCH = """window.drawn = new Promise((resolve) => {
    const look = () => document.querySelectorAll(".card").length >= %d
        ? requestAnimationFrame(() => setTimeout(() => resolve(performance.now())))
        : requestAnimationFrame(look);
    look();
})"""
SWITCH = """async (url) => {
    const start = performance.now();
    %s;
    history.pushState(null, "", url);
    dispatchEvent(new PopStateEvent("popstate"));
    return (await window.drawn) - start;
}"""


def switch(browser: Browser, url: str, cards: int) -> float:
    """Milliseconds by the clock: requests, layout and paint."""
    with browser.new_context(viewport={"width": 1920, "height": 1080}) as context:
        page = context.new_page()
        page.goto(f"{url.partition('?')[0]}?dataset=model_0_1&direction=up", wait_until="networkidle")
        page.wait_for_selector(".card")
        return page.evaluate(SWITCH % (WATCH % cards), url)


def draw(browser: Browser, url: str, cards: int) -> tuple[float, float]:
    """Milliseconds by the clock, and those that the page's main thread spent on the CPU."""
    with browser.new_context(viewport={"width": 1920, "height": 1080}) as context:
        page = context.new_page()
        tools = context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        page.add_init_script(WATCH % cards)
        page.goto(url)
        page.wait_for_function("window.drawn", timeout=300_000)
        metrics = {
            metric["name"]: metric["value"] for metric in tools.send("Performance.getMetrics")["metrics"]
        }
        return page.evaluate("window.drawn"), 1000 * metrics["TaskDuration"]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder, "lineage.db")
        with open_store(str(path), create=True) as store:
            fill(store)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with served(folder, "--store", path) as (address, _):
            rounds = [
                [draw(browser, f"{address}/?{query}", cards) for query, cards in VIEWS.values()]
                for _ in range(ROUNDS)
            ]
            switches = {
                title: statistics.median(switch(browser, f"{address}/?{query}", cards) for _ in range(ROUNDS))
                for title, (query, cards) in VIEWS.items()
                if cards > 1
            }
    medians = [
        [statistics.median(each) for each in zip(*view, strict=True)] for view in zip(*rounds, strict=True)
    ]
    for (title, (_, cards)), (clock, cpu) in zip(VIEWS.items(), medians, strict=True):
        ratio = clock / medians[0][0]
        print(
            f"{title:16} {cards:4} nodes {clock:6.0f} ms, {ratio:.1f} times one node; page's CPU {cpu:.0f} ms"
        )
    for title, clock in switches.items():
        print(f"{title:16} in an open page {clock:6.0f} ms")


if __name__ == "__main__":
    main()
