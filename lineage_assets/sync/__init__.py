"""Runs connectors, records what changed, and delivers the outbox."""
