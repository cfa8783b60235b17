"""Databases and their query logs: the kinds `warehouse` and `query_log`."""
