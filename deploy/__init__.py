"""A deployment on PostgreSQL, Redis and Celery, on one machine. See docs/deployment.md."""
