"""Setting a study up and watching it: its options, the planner and its progress."""
