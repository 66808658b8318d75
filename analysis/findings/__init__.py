"""What a study shows, as plain data that pages, reports and CSV files share."""
