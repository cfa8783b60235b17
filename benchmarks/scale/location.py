"""A code location that has only the harvest of a generated estate."""

import os

import dagster as dg

from deploy.executor import EXECUTOR
from lineage_assets import with_lineage

defs = with_lineage(dg.Definitions(executor=EXECUTOR), config=os.environ["ESTATE_CONFIG"])
