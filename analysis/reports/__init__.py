"""What a study shows: its dashboards, their data as CSV, and the HTML and JSON reports."""
