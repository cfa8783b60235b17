"""The workers' settings. dagster-celery looks for a module of this name."""

import os

# A step stays in Redis until it has ended, so that another worker gets it if this one dies.
task_acks_late = True
task_reject_on_worker_lost = True
worker_prefetch_multiplier = 1

# Redis cannot tell a dead worker from a slow one, so a step that takes longer than this is run twice.
broker_transport_options = {"visibility_timeout": int(os.environ.get("REDELIVER_SECONDS", "3600"))}
