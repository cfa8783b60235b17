"""The nursery's systems outside Dagster, as the files that `lineage scan` reads. None needs a server."""
