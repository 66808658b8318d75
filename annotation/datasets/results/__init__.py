"""Response times collected elsewhere, read from the files that experiment programs write. `reading` is the way in."""
