"""From a folder or a data set to an answer, with no study and no database: inspect, split and evaluate."""
