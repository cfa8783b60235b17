"""Versions, runs and the outbox, in SQLite or PostgreSQL."""
