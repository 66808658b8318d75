"""The cache of findings: results of analysis, as plain data that pages, reports and CSV files share."""
