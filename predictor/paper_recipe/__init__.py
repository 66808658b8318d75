"""The paper's predictor: CNN features of a pyramid of crops and of its mirror image, and a linear regressor."""
