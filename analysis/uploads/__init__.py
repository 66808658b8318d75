"""Uploading responses, scores and clicks in the browser, and taking imports back."""
