"""Understanding what was collected: scores, agreement, image properties, dashboards and training jobs."""
