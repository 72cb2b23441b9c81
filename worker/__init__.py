"""The Celery worker: it claims tasks and runs the pipeline."""
