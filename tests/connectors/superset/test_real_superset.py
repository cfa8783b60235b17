"""All the tests on a real Superset. They are in one file so that one worker has them, and starts it once."""

import pytest

from tests.connectors.superset.live_reading import TestReading
from tests.connectors.superset.live_writing import TestWriting

__all__ = ["TestReading", "TestWriting"]

pytestmark = pytest.mark.integration
