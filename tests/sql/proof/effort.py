"""How many examples the properties get. LINEAGE_PROOF_EFFORT=50 tries fifty times as many, and
LINEAGE_PROOF_SEED=7 tries other ones."""

import os

from hypothesis import settings
from hypothesis import strategies as st

_EFFORT = float(os.environ.get("LINEAGE_PROOF_EFFORT", "1"))
_SEED = int(os.environ.get("LINEAGE_PROOF_SEED", "0"))

seeds = st.integers(0, 2**32 - 1).map(lambda seed: seed + (_SEED << 32))


def examples(count):
    return settings(max_examples=max(1, round(count * _EFFORT)))
