"""Reading what detectors and classifiers write, as it stands. `grading` then fits it to the labels."""
