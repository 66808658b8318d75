"""Researchers' accounts, and the one-time link that makes the first of them."""
