"""The researchers' API."""
