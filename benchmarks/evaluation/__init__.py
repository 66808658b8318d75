"""Benchmarks of `howhard evaluate`."""
