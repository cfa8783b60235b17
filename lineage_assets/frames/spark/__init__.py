"""PySpark's DataFrame API."""
