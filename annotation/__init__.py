"""Collecting: studies, images, questions, annotators and their timed trials."""
