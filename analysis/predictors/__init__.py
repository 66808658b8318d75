"""A study's trained predictors: training and storing them, choosing one, and scoring uploads with it."""
