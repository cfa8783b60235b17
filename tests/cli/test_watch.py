import json
import subprocess
import sys

from tests.sync.current.shop import NO_TAX, open_shop

QUICKLY = "from lineage_assets.cli import main, watching; watching.INTERVAL_SECONDS = 0.2; main.main()"


def test_a_watch_scans_a_change_tells_the_owner_and_stops_when_asked(tmp_path):
    command = [sys.executable, "-c", QUICKLY, "scan", "--watch", "--format", "json"]
    with (
        open_shop(tmp_path) as shop,
        subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as watch,
    ):
        try:
            first = json.loads(watch.stdout.readline())
            (tmp_path / "draft").write_text(NO_TAX)
            (tmp_path / "draft").replace(tmp_path / "tables" / "orders.sql")
            second = json.loads(watch.stdout.readline())
        finally:
            watch.terminate()
    assert [scan["sources"][0]["parsed"] for scan in (first, second)] == [2, 1]
    assert (shop.told, watch.returncode) == (["finance"], 0)


def test_a_plain_scan_tells_the_owner_too(tmp_path, lineage):
    with open_shop(tmp_path) as shop:
        lineage("scan")
        shop.write({"tables/orders.sql": NO_TAX})
        assert "raw.orders.tax is gone, which breaks mart.totals" in lineage("scan").stderr
    assert shop.told == ["finance"]


def test_a_watch_needs_the_file(lineage):
    answer = lineage("scan", "--watch")
    assert (answer.returncode, "needs a lineage.yaml" in answer.stderr) == (2, True)
