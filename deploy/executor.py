"""The executor that sends a code location's steps to the workers."""

from dagster_celery import celery_executor

EXECUTOR = celery_executor.configured(
    {"broker": {"env": "CELERY_BROKER_URL"}, "backend": {"env": "CELERY_RESULT_BACKEND"}}
)
