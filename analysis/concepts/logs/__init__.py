"""Click logs as sites write them: reading, importing, undoing and exporting."""
