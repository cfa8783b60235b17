"""The lineage dashboard: its tables, and the datasets and charts over them."""
