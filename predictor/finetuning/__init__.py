"""A CNN regressor fine-tuned end to end. `learner`, `scorer`, `settings` and `pixels` import no torch."""
