"""Training a network on easy images first."""
