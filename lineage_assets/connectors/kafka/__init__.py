"""Kafka: topics from their schemas, and the tables that Kafka Connect joins to them."""
