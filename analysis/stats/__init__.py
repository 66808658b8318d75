"""Statistics on DataFrames. No Django, Celery or plotly: everything here works in a notebook."""
