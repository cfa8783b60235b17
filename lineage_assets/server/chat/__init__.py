"""The chat: saved conversations, uploads, and answers. Only `routes` needs FastAPI."""
