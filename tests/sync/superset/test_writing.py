"""What needs no Superset: who is told, which source is meant, and Dagster's definitions."""

import dagster as dg
import pytest

from lineage_assets import LineageError, with_lineage
from lineage_assets.analysis.reliance import Cause
from lineage_assets.analysis.status import State
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.names import DatasetRef
from lineage_assets.store.database import open_store
from lineage_assets.sync.config import load_config
from lineage_assets.sync.current.notices import send_notices
from lineage_assets.sync.superset.commands import enrich, publish_dashboard, undo
from lineage_assets.sync.superset.notices import tell_owners
from lineage_assets.sync.superset.target import superset_source
from tests.sync.current.shop import NOTIFY, SOURCES, open_shop

LATE = Cause(DatasetRef("raw.orders"), State.LATE, "it is late")
BROKEN = Cause(DatasetRef("raw.other"), State.BROKEN, "a run failed")


@pytest.fixture
def shop(tmp_path):
    with open_shop(tmp_path) as made:
        yield made


def configured(shop, keys="", notify=NOTIFY):
    source = f"  - {{name: bi, kind: superset, url: '{shop.receiver.url}', {keys}}}\n"
    return load_config(shop.write({"lineage.yaml": SOURCES + source + notify}).file)


def dashboard(title, *owners):
    properties = (("superset_uuid", title), ("superset_title", title))
    return Dataset(DatasetRef(title, "superset"), owners=owners, properties=properties)


def tell(shop, config, stale, dry_run=False):
    shop.receiver.requests.clear()
    with open_store(shop.store, create=True) as store:
        lines = tell_owners(store, config, config.source("bi"), stale, dry_run)
        send_notices(store, config, 10)
    return sorted(shop.told), lines


def test_owners_are_told_once_for_each_cause_and_again_after_a_recovery(shop):
    config, money, other = configured(shop), dashboard("<!here> Money", "finance"), dashboard("Other")
    assert tell(shop, config, {money: [LATE]}, dry_run=True)[0] == []
    assert tell(shop, config, {money: [LATE]})[0] == ["finance"]
    assert shop.texts == [
        "*Stale data*\n\nThe dashboard `&lt;!here&gt; Money` (owned by `finance`) relies on stale or broken"
        " data:\n- `raw.orders`: `it is late`"
    ]
    assert tell(shop, config, {money: [LATE._replace(problem="it is later")]}) == ([], [])
    assert tell(shop, config, {money: [LATE, BROKEN], other: [LATE]})[0] == ["finance", "other"]
    assert tell(shop, config, {money: [LATE]})[0] == []
    assert tell(shop, config, {money: [LATE], other: [LATE]})[0] == ["other"]


def test_owners_with_no_route_are_named_and_told_once_they_have_one(shop):
    stale = {dashboard("Money", "finance"): [LATE]}
    line = "Money relies on stale data, and `notify` has no route for its owners."
    assert tell(shop, configured(shop, notify=""), stale) == ([], [line])
    assert tell(shop, configured(shop), stale)[0] == ["finance"]


def test_what_is_missing_is_named_before_any_request(shop):
    with pytest.raises(LineageError, match="no source of kind superset"):
        superset_source(load_config(shop.file), None)
    config = configured(shop)
    with pytest.raises(LineageError, match="`marts` is not a source of kind superset"):
        superset_source(config, "marts")
    with open_store(shop.store, create=True) as store:
        with pytest.raises(LineageError, match="run `lineage scan` first"):
            enrich(store, config, superset_source(config, None))
        with pytest.raises(LineageError, match="add `dashboard`"):
            publish_dashboard(store, superset_source(config, None))
    assert shop.receiver.requests == []
    with pytest.raises(LineageError, match=r"lineage.yaml:4: `schedule`: it must be a cron"):
        configured(shop, "enrich: {schedule: often}")


def test_a_superset_that_is_down_is_an_error_with_its_address(shop):
    config = configured(shop)
    shop.receiver.stop()
    with pytest.raises(LineageError, match="could not be reached"):
        undo(config.source("bi"))
    shop.receiver.start()


@pytest.mark.parametrize(
    ("keys", "cron"),
    [
        ("", None),
        ("enrich: ", "*/15 * * * *"),
        ("enrich: {schedule: '@hourly'}, token: '${UNSET}'", "@hourly"),
    ],
)
def test_dagster_gets_an_asset_and_a_schedule_only_when_asked(shop, keys, cron):
    configured(shop, keys)
    defs = with_lineage(dg.Definitions(), store=shop.store, config=shop.file)
    dg.Definitions.validate_loadable(defs)
    assert {s.name: s.cron_schedule for s in defs.schedules}.get("lineage_enrich_bi") == cron
    key = dg.AssetKey(["lineage_harvest", "enriched", "bi"])
    assert (key in defs.resolve_all_asset_keys()) == bool(cron)
