"""Looking after a study as a whole: deleting it, removing images, copying its set-up, exporting and importing it."""
