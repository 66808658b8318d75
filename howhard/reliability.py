"""Shared by the planner, which predicts reliability, and the analysis, which measures it."""


def spearman_brown(reliability: float, times_as_many: float) -> float:
    """The reliability of a mean of `times_as_many` times the answers."""
    return times_as_many * reliability / (1 + (times_as_many - 1) * reliability)
