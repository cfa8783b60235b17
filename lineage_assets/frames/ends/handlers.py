"""The calls at which data enters or leaves the code, whatever library holds it in between."""

from lineage_assets.frames.ends.databases import database_call
from lineage_assets.frames.ends.pandas_io import pandas_call
from lineage_assets.frames.ends.services import http_call, kafka_call, standard_call, store_call
from lineage_assets.frames.ends.unread import unread_call

HANDLERS = (unread_call, pandas_call, database_call, http_call, store_call, kafka_call, standard_call)
