"""Airflow: DAG files, read without running them, and runs from its REST API."""
