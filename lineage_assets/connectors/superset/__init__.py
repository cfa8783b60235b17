"""Apache Superset: its datasets, charts and dashboards, read and written."""
