"""OpenLineage: sends events through the transports of its client, and reads those of other producers."""
