import dagster as dg
import pytest

from lineage_assets import with_lineage
from tests.claude.mock_api import fails

KEY = dg.AssetKey(["lineage_harvest", "claude", "extraction"])


@pytest.mark.integration
def test_the_harvest_job_ends_with_claude_only_while_it_is_on(site):
    def job():
        definitions = with_lineage(dg.Definitions(), config=site.folder / "lineage.yaml")
        return definitions.resolve_job_def("lineage_harvest_job")

    site.mock.will(fails(429))
    assert not job().execute_in_process(raise_on_error=False).success
    events = job().execute_in_process().get_asset_materialization_events()
    [metadata] = [event.materialization.metadata for event in events if event.asset_key == KEY]
    assert [metadata[name].value for name in ("inferred_edges", "input_tokens", "dollars")] == [1, 1000, 0.01]
    assert site.edges() == ["shop.orders.amount -> mart.daily.total"]
    site.configure(enabled=False)
    assert KEY not in job().asset_layer.executable_asset_keys
