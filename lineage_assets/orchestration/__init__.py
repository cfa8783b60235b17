"""The Dagster plugin: assets, their metadata, the sensor, checks and the component."""
