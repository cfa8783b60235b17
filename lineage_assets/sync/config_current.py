"""What lineage.yaml says about keeping the graph current."""

import re

from pydantic import field_validator

from lineage_assets.connectors.notifications.options import Notify
from lineage_assets.model.options import Options

_CRON = re.compile(r"@(hourly|daily|weekly|monthly|yearly)|[\w*,/#?-]+( [\w*,/#?-]+){4}")


class CurrentOptions(Options):
    schedule: str = "0 3 * * *"
    snapshot: str = ".lineage/assets.json"
    notify: Notify | None = None

    @field_validator("schedule")
    @classmethod
    def _is_cron(cls, text: str) -> str:
        if not _CRON.fullmatch(cron := " ".join(text.split())):
            raise ValueError('it must be a cron expression of five fields, such as "0 3 * * *"')
        return cron
