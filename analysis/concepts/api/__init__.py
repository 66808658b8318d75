"""What a search site calls."""
