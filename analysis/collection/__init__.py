"""A collection that is too large to measure whole: predicting its scores, and choosing the photos to measure."""
