"""Checks this shell's OpenLineage configuration."""

from pathlib import Path

from lineage_assets.connectors.openlineage.client import NoEndpointError
from lineage_assets.connectors.openlineage.probe import Probe, probes
from lineage_assets.model.diagnosis import Diagnosis, warning
from lineage_assets.model.errors import MissingExtraError
from lineage_assets.sync.doctor.advice import explained

_SUBJECT = "configuration"
_DOTENV = "If it is set in .env, which Dagster reads, run `dotenv run -- lineage doctor`."


def is_switched_off(reason: str) -> bool:
    """Whether events are held by the user's choice, and not by a fault."""
    return reason.startswith(("No OpenLineage endpoint is configured", "OpenLineage is disabled"))


def endpoint_probes(seconds: float) -> list[tuple[str, Probe]] | Diagnosis:
    """Gives the reason if there is nothing to probe."""
    try:
        return probes(seconds) or warning(_SUBJECT, "OpenLineage is disabled: its only transport is `noop`.")
    except NoEndpointError as error:
        if is_switched_off(str(error)):
            return warning(_SUBJECT, str(error), _DOTENV if Path(".env").is_file() else None)
        if "confluent_kafka" in str(error):
            return explained(_SUBJECT, str(MissingExtraError("kafka", "The Kafka transport")), "")
        return explained(_SUBJECT, str(error), "Correct openlineage.yml, or the OPENLINEAGE variables.")
