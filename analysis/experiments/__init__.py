"""Running the experiments of `predictor.experiments` on a study, and showing their results."""
