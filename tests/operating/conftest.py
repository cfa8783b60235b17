from tests.delivery.fixtures import receiver, unconfigured
from tests.orchestration.sensor.conftest import _empty_home, instance
from tests.store.samples import location, store

__all__ = ["_empty_home", "instance", "location", "receiver", "store", "unconfigured"]
