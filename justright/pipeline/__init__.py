"""One job from spec to result, with no database and no Celery."""
