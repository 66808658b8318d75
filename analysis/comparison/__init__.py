"""The paper's Table 4 for a study: its job, its stored results and its pages."""
