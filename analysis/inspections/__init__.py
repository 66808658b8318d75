"""The report of `inspect` and the split of `split`, on the server: of a study here, and of a batch above."""
