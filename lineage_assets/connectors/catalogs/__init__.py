"""Sends a graph to the API of Atlas, Collibra, DataHub or OpenMetadata."""
