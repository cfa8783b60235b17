"""Writes to Superset from the store: context, warnings, notices and the lineage dashboard."""
