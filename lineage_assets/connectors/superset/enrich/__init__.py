"""Writes context and warnings into Superset's datasets and charts, and takes them out again."""
