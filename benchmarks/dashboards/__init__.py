"""How long each dashboard takes on a study of the paper's size: `python -m benchmarks.dashboards`."""
