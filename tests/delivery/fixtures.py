import os

import pytest

from lineage_assets.sync import deliver
from tests.delivery.receiver import Receiver, isolated_environment


@pytest.fixture
def unconfigured(tmp_path, monkeypatch):
    monkeypatch.setattr(deliver, "_PAUSES", (0, 0))
    with isolated_environment(tmp_path):
        yield


@pytest.fixture
def receiver(unconfigured):
    with Receiver() as started:
        os.environ["OPENLINEAGE_URL"] = started.url
        yield started
