"""Tests against a real `howhard serve`: its web server, its workers, and real browsers."""
