"""What lineage.yaml says about keeping the graph current."""

from lineage_assets.connectors.notifications.options import Notify
from lineage_assets.model.options import Cron, Options


class CurrentOptions(Options):
    schedule: Cron = "0 3 * * *"
    snapshot: str = ".lineage/assets.json"
    notify: Notify | None = None
