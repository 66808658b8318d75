"""The predictor beside its peers."""
