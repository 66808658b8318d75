"""The paper's baselines: simple measures of a photo that need no labels and no network."""
