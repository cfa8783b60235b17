"""Folders of SQL files, in any order."""

from lineage_assets.connectors.sql_files.listing import Listing, is_sql_file, list_folder
from lineage_assets.connectors.sql_files.source import SqlFiles

__all__ = ["Listing", "SqlFiles", "is_sql_file", "list_folder"]
