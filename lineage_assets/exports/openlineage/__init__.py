"""OpenLineage events, as JSON documents, from model values."""
