"""What difficulty scores are good for: sections 4 and 5 of the paper, on arrays."""
