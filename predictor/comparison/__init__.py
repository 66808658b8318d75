"""The paper's Table 4 and its test across classes, for any scored photos."""
