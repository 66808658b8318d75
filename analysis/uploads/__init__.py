"""Uploading responses and scores in the browser, and taking imports back."""
