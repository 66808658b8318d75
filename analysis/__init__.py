"""Understanding what was collected, with one folder a feature."""
