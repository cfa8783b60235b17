"""Sends events through the transports of the OpenLineage client."""
