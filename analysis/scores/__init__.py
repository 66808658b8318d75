"""Score sets: making, importing, choosing and exporting them."""
