"""The review queue: what the graph cannot settle by itself, each with evidence and a suggestion."""
