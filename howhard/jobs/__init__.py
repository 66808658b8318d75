"""Background work. The Job row is the truth, and a Celery message is only a nudge to look at it."""
