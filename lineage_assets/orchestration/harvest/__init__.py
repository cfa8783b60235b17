"""lineage.yaml in Dagster: the harvest's assets, schedule and sensor, and the outside datasets."""
