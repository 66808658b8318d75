"""The arguments and output of `train` and `predict`, shared by `howhard` and `python -m predictor`."""
