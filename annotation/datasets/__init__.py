"""Readers of labelled data sets. They turn files into records, and touch no database."""
