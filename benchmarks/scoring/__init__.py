"""Benchmarks of the scoring methods. docs/scoring.md holds their figures."""
